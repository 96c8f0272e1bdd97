"""Templates, with everything escaped, and the words that they share."""

from datetime import datetime, tzinfo

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gateway.domain.records import NightRecord
from gateway.domain.times import format_duration, roughly
from gateway.domain.vitals import VITALS, describe_all
from gateway.hospital.care import census, kinds, messages, reviews
from gateway.hospital.settings import Settings
from gateway.hospital.web import advice, bundles, values
from gateway.hospital.web.ecg import on_paper
from gateway.hospital.web.forms import own_errors
from gateway.hospital.web.recordings import found_in_words
from gateway.hospital.web.urls import Urls
from gateway.hospital.web.views import PAGE_SIZE
from gateway.wire.wording import ago, basis


def in_words(name: str) -> str:
    return VITALS[name].label if name in VITALS else name.replace("_", " ")


def sentence(text: str) -> str:
    """Unlike `capitalize`, it leaves SpO2 as it is."""
    return text[:1].upper() + text[1:]


def night_in_words(night: NightRecord) -> str:
    """An older gateway sends the figures alone."""
    return night.summary or (
        f"{night.dips} dips, lowest SpO2 {night.lowest_spo2:g}%,"
        f" {roughly(night.seconds_below_90)} below 90% in {roughly(night.seconds_measured)}"
    )


def stamp(time: float, zone: tzinfo, pattern: str = "%d %b %H:%M") -> str:
    return datetime.fromtimestamp(time, zone).strftime(pattern)


def environment(settings: Settings, url: Urls) -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    zone = settings.hospital.zone
    templates.filters |= {
        "stamp": lambda time, *pattern: stamp(time, zone, *pattern),
        "roughly": lambda seconds: roughly(max(seconds, 0)),
        "ago": ago,
        "basis": basis,
        "shown_state": lambda patient: census.shown_state(patient.state, patient.awaits_a_kit),
        "review_advice": advice.on_a_review,
        "action": advice.action_in_words,
        "series": advice.series_in_words,
        "without_the_plan": advice.without_the_plan,
        "found": found_in_words,
        "on_paper": on_paper,
        "night": night_in_words,
        "duration": format_duration,
        "figure": values.figure,
        "age": values.age,
        "with_age": values.with_age,
        "described": describe_all,
        "words": in_words,
        "sentence": sentence,
        "own_errors": own_errors,
        "response": lambda alert: kinds.response_of(alert.kind),
        "message_words": messages.words_of,
        "last_note": reviews.last_note,
        "fingerprint": reviews.fingerprint,
    }
    templates.tests |= {
        "unchecked": advice.is_unchecked,
        "asking_for_an_answer": kinds.asks_for_an_answer,
        "for_the_worklist": kinds.goes_on_the_worklist,
        "for_a_department": kinds.has_a_department,
    }
    templates.globals |= {
        "url": url,
        "bundles": bundles,
        # As an image, it would be a document of its own.
        "logo": Markup((bundles.STATIC / "icon.svg").read_text()),
        "hospital": settings.hospital.name,
        "timezone": settings.hospital.timezone,
        "VITALS": VITALS,
        "PAGE_SIZE": PAGE_SIZE,
    }
    return templates
