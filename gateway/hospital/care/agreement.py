"""Whether a gateway runs the care plan that the hospital holds, and what follows when it does not.

A manifest has only the digest of the gateway's plan. Where that is not the hospital's, the receipt asks for
the plan itself. Another plan under the same version is then replaced, by saving the hospital's as the next
version, so a gateway still takes only higher versions. One with a higher version may be all that is left of
a clinician's work, so it stays until a clinician has seen the difference.
"""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, select

from gateway.domain import plan_parts
from gateway.domain.careplan import CarePlan, PlanSettings
from gateway.domain.plan_parts import Json
from gateway.hospital.care import reviews
from gateway.hospital.care.patients import note, plan_digest, plan_mark, plan_of, save_plan
from gateway.hospital.care.released_plan import Shortfall, fitted
from gateway.hospital.care.reviews import Asked
from gateway.hospital.db import documents
from gateway.hospital.db.tables import orders, plans
from gateway.wire.messages import Manifest, PlanOrder, PlanReport, Summary

AUTHOR = "The server"
REVIEW_CAUSE = "care-plan"
_LONGEST_SHOWN = 1000
_MOST_SHOWN = 100

Verdict = Literal["in force", "waiting", "refused", "ahead", "differs", "cannot know", "discharged"]

_PLAN_ORDER = select(orders).where(
    orders.c.gateway == bindparam("gateway"), orders.c.channel == PlanOrder.channel
)


class Standing(NamedTuple):
    verdict: Verdict
    differences: list[Shortfall]
    refusal: str = ""


def is_exact(sql: Connection, summary: Summary) -> bool:
    """As in nearly every manifest: there is then nothing to `follow`, and no `trouble`."""
    reported = summary.plan and (summary.plan_version, summary.plan.digest)
    return reported == plan_mark(sql, summary.patient)


def follow(sql: Connection, manifest: Manifest, asked: Asked) -> bool:
    """True if the gateway is to be asked for its plan."""
    summary, report = manifest.summary, manifest.summary.plan
    if report is None:
        return False
    plan = plan_of(sql, summary.patient)
    if (
        plan.status == "discharged"
        or summary.plan_version < plan.version
        or report.digest == plan_digest(plan)
    ):
        return False
    is_news = _running(sql, summary.patient, report) is None
    if is_news and manifest.plan is not None:
        body = json.dumps({"digest": report.digest, "plan": manifest.plan})
        documents.save(sql, _name(summary.patient), documents.load(sql, _name(summary.patient))[0], body)
    running = _running(sql, summary.patient, report)
    if running is None:
        return True
    found = _differences(plan.model_dump(mode="json"), running)
    unexplained = [each for each in found if not _is_explained(each.part, report)]
    if summary.plan_version > plan.version:
        if is_news and found:
            _ask_for_a_look(sql, plan, f"runs care plan version {summary.plan_version}", found, asked)
    # If it has taken one replacement and still differs, another would do no better.
    elif unexplained and not (report.origin == "hospital" and _is_the_servers_own(sql, plan)):
        _replace(sql, plan, running, unexplained, asked)
    elif is_news and found:
        note(sql, plan.patient.id, f"The gateway cannot run all of care plan version {plan.version}")
    return False


def standing(
    sql: Connection, gateway: str | None, plan: CarePlan, summary: Mapping[str, Any] | None
) -> Standing:
    if plan.status == "discharged":
        return Standing("discharged", [])
    order = sql.execute(_PLAN_ORDER, {"gateway": gateway}).first()
    refusal = order.refusal if order and order.state == "refused" else ""
    if not summary or summary["plan_version"] < plan.version:
        older = fitted(plan).shortfalls if summary and not summary.get("understands") else []
        return Standing("refused" if refusal else "waiting", older, refusal)
    is_ahead = summary["plan_version"] > plan.version
    if not summary.get("plan"):
        if is_ahead or refusal:
            return Standing("ahead" if is_ahead else "differs", [])
        return Standing("cannot know", fitted(plan).shortfalls)
    found = _compared(sql, plan, summary)
    return Standing("ahead" if is_ahead else "in force" if found == [] else "differs", found or [])


def trouble(sql: Connection, plan: CarePlan, summary: Mapping[str, Any]) -> list[str]:
    """For the engineer, so with nothing of what the plan says."""
    if summary["plan_version"] > plan.version:
        return [f"it runs plan version {summary['plan_version']}, which the server does not hold"]
    if not summary.get("plan"):
        return ["its software is too old for part of the plan"] if fitted(plan).shortfalls else []
    if summary["plan_version"] == plan.version and _compared(sql, plan, summary) != []:
        return [f"its plan version {plan.version} differs from the server's"]
    return []


def _compared(sql: Connection, plan: CarePlan, summary: Mapping[str, Any]) -> list[Shortfall] | None:
    """None while the gateway has not shown its plan."""
    report = PlanReport.model_validate(summary["plan"])
    if report.digest == plan_digest(plan):
        return []
    running = _running(sql, plan.patient.id, report)
    return None if running is None else _differences(plan.model_dump(mode="json"), running)


def _replace(sql: Connection, plan: CarePlan, running: Json, found: list[Shortfall], asked: Asked) -> None:
    # A gateway that was just upgraded still has what was made to fit it, and that is nobody's work.
    if _differences(fitted(plan).content, running):
        _ask_for_a_look(
            sql, plan, f"ran another care plan version {plan.version}, now replaced", found, asked
        )
    save_plan(sql, plan, AUTHOR)


def _ask_for_a_look(sql: Connection, plan: CarePlan, what: str, found: list[Shortfall], asked: Asked) -> None:
    lines = [f"{each.part} is {each.here} here, and {each.there} in the gateway's" for each in found]
    reasons = [f"the gateway {what}", *lines]
    reviews.request(sql, plan.patient.id, {REVIEW_CAUSE: reasons}, asked, asked.time)
    note(sql, plan.patient.id, f"The gateway {what}: {'; '.join(lines)}")


def _is_explained(part: str, report: PlanReport) -> bool:
    return any(f"{part}.".startswith(f"{each}.") for each in report.not_in_force)


def _is_the_servers_own(sql: Connection, plan: CarePlan) -> bool:
    p = plans.c
    this = select(p.author).where(p.patient == plan.patient.id, p.version == plan.version)
    return bool(sql.scalar(this) == AUTHOR)


def _name(patient: str) -> str:
    return f"running/{patient}"


def _running(sql: Connection, patient: str, report: PlanReport) -> Json | None:
    kept = json.loads(documents.load(sql, _name(patient))[1] or "{}")
    return kept["plan"] if kept.get("digest") == report.digest else None


@cache
def _defaults() -> Json:
    return PlanSettings().model_dump(mode="json")


def _differences(ours: Json, theirs: Json) -> list[Shortfall]:
    """A key that one release lacks has its default there."""
    here, there = (plan_parts.parts_of(_defaults() | each) for each in (ours, theirs))
    unlike = [part for part in here | there if here.get(part) != there.get(part)]
    return [_shown(part, here.get(part), there.get(part)) for part in unlike[:_MOST_SHOWN]]


def _shown(part: str, here: Any, there: Any) -> Shortfall:
    """Of two lists, only what one has and the other lacks, unless just their order differs."""
    if isinstance(here, list) and isinstance(there, list):
        ours, theirs = ({json.dumps(each, sort_keys=True): each for each in side} for side in (here, there))
        if ours.keys() != theirs.keys():
            only_here = [each for key, each in ours.items() if key not in theirs]
            only_there = [each for key, each in theirs.items() if key not in ours]
            here, there = only_here or "without that", only_there or "without that"
    return Shortfall(
        part, plan_parts.in_words(here)[:_LONGEST_SHOWN], plan_parts.in_words(there)[:_LONGEST_SHOWN]
    )
