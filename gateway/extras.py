"""How to add an optional extra to the copy that is running."""

import sys
from pathlib import Path


def how_to_add(extra: str) -> str:
    """A service's copy is rebuilt by the installer: `pip` there would be another Python's."""
    prefix = Path(sys.prefix)
    if prefix.is_relative_to("/opt/vitalgate-hospital"):
        line = f"sudo scripts/install --hospital --with {extra}"
    elif not prefix.is_relative_to("/opt/vitalgate"):
        line = f"pip install '.[{extra}]'"
    elif extra == "hospital":
        return "the server's command is `sudo vitalgate-hospital`, from `sudo scripts/install --hospital`"
    else:
        line = f"sudo scripts/install --with {extra}"
    return f"in the project's folder, run: {line}"
