PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint

demo: .venv/.demo
	@$(BIN)/vitalgate demo

test: .venv/.dev
	scripts/apt-install mosquitto dbus-daemon
	$(BIN)/pytest -q -n 2 --dist worksteal -m "not slow"

test-all: test .venv/.train
	scripts/apt-install $$(sed 's/#.*//' tests/*/apt-packages.txt)
	$(BIN)/pytest -q -m slow

lint: .venv/.dev .venv/.train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/apt-install python3-venv
	$(PYTHON) -m venv .venv

.venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
