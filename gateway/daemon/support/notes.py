"""How `check` and `doctor` show that config.toml is not the whole truth."""

from collections.abc import Iterator

from gateway.daemon.checkup_result import Result
from gateway.daemon.config import Config
from gateway.daemon.support.amendments import Amended, Amendment, path_of


def amended(loaded: Amended[Config]) -> Iterator[Result]:
    def remedy(each: Amendment) -> str:
        path = path_of(loaded.config.gateway.state_dir, each.section, each.name)
        return f"to drop that, delete {path} and reload"

    for each in loaded.in_force:
        yield Result("amendment", "ok", f"{each.in_words}, whatever config.toml says; {remedy(each)}")
    for each in loaded.set_aside:
        finding = f"{each.in_words}, but that is not in force, as it does not fit config.toml"
        yield Result("amendment", "warning", finding, remedy(each))
