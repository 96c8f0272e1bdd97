"""Release 0.1.0, taken from git's history."""

import io
import subprocess
import tarfile
from pathlib import Path

RELEASE = "63d80cb"


def unpack_release(folder, commit=RELEASE, *more):
    """Returns the environment in which Python runs it."""
    line = ["git", "archive", commit, "gateway", "policies", *more]
    archive = subprocess.run(line, cwd=Path(__file__).parents[2], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(folder)
    return {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1"}
