"""The one catalogue of the texts, the voice and the screen: a language's words, under `[wording]`."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from string import Template

from gateway.alerts.wording import TEXTS
from gateway.domain.causes import CAUSES
from gateway.domain.languages import ENGLISH
from gateway.domain.reasons import Reason, retold

# NEWS2 is measured by measuring its parts.
_NEWS2_PARTS = ("systolic", "spo2", "temperature")


def translation(language: str) -> dict[str, str]:
    texts: dict[str, str] = import_module(f"gateway.alerts.languages.{language}.texts").TEXTS
    return texts


class Catalogue:
    def __init__(self, language: str, wording: Mapping[str, str]) -> None:
        self.language, self.texts = language, TEXTS
        if language != ENGLISH:
            prefix = f"{language}."
            own = {key.removeprefix(prefix): text for key, text in wording.items() if key.startswith(prefix)}
            # A sentence that a translation lacks is said in English, which beats saying nothing.
            self.texts = TEXTS | translation(language) | own
        elif wording:
            self.texts = TEXTS | dict(wording)

    def fill(self, key: str, fields: Mapping[str, object]) -> str:
        return " ".join(Template(self.texts[key]).substitute(fields).split())

    def as_measured(self, vitals: Iterable[str]) -> str:
        """As a patient measures them: both pressures at once."""
        names = tuple(vitals) or _NEWS2_PARTS
        keys = ("name_pressure" if name in ("systolic", "diastolic") else f"name_{name}" for name in names)
        return ", ".join(self.texts[key] for key in dict.fromkeys(keys))

    def reasons(self, causes: Iterable[tuple[str, str]], common: Mapping[str, str]) -> str:
        """Of causes, each with its reason. One that several share is given once."""
        return "; ".join(dict.fromkeys(self.reason(reason, common, cause) for cause, reason in causes))

    def reason(self, reason: str, common: Mapping[str, str], cause: str = "") -> str:
        """One that exists only in English gives way, in a translation, to the name of its cause."""
        if isinstance(reason, Reason) and self.texts is not TEXTS:
            # Its parts may come from a damaged state or another release's, and must not hold up a text.
            with suppress(LookupError, TypeError, AttributeError):
                return retold(reason.parts, self.texts, common)
        if self.language == ENGLISH:
            return reason
        keys = (f"reason_{cause}", cause) if cause in CAUSES else (f"fault_{cause.partition(':')[0]}",)
        return self.fill(next((key for key in keys if key in self.texts), "fault_other"), common)
