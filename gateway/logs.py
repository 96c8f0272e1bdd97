"""Log lines on standard error. They hold no names, addresses, phone numbers or secrets."""

import logging
import os
import sys
import traceback
from collections import deque
from datetime import UTC, datetime

# structlog loads rich if it can, for coloured tracebacks that we never show. That costs the daemon 5 MiB.
sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
import structlog  # noqa: E402
from structlog.typing import EventDict, Processor, WrappedLogger  # noqa: E402

if sys.modules["rich"] is None:
    del sys.modules["rich"]

_JOURNAL_PRIORITY = {"critical": 2, "error": 3, "warning": 4, "info": 6, "debug": 7}
_logfmt = structlog.processors.LogfmtRenderer(key_order=["event"], bool_as_flag=False)
_FRAMES_COPIED, _LONGEST_COPY = 6, 1000
# The newest lines, until the daemon's logbook has taken them.
copies: deque[str] = deque(maxlen=500)


def _for_the_journal(logger: WrappedLogger, method: str, fields: EventDict) -> str:
    """The journal adds the time, and reads the priority from the prefix."""
    return f"<{_JOURNAL_PRIORITY[fields.pop('level')]}>{_logfmt(logger, method, fields)}"


def _copy(logger: WrappedLogger, method: str, fields: EventDict) -> EventDict:
    """The hospital may fetch it, so of an error it has the kind and the place, but not the message."""
    line = dict(fields)
    level, error = line.pop("level"), line.pop("exc_info", None)
    error = sys.exception() if error is True else error
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BaseException):
        frames = traceback.walk_tb(error.__traceback__)
        places = [f"{frame.f_globals.get('__name__')}:{number}" for frame, number in frames]
        line |= {"error": type(error).__name__, "at": ",".join(places[-_FRAMES_COPIED:])}
    text = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {level:7} {_logfmt(logger, method, line)}"
    copies.append(text[:_LONGEST_COPY])
    return fields


def configure(level: int = logging.INFO, *, copied: bool = False) -> None:
    ending: list[Processor] = [structlog.processors.TimeStamper(fmt="iso"), _logfmt]
    if "JOURNAL_STREAM" in os.environ:
        ending = [_for_the_journal]
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            *([_copy] if copied else []),
            structlog.processors.format_exc_info,
            *ending,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
