"""What the updater is told of the running daemon, to choose a moment and to judge a release."""

from gateway.daemon.hub import Hub
from gateway.domain.responses import TECHNICAL
from gateway.monitor.view import AlertView
from gateway.release.attempt import HOSPITAL, THIS_RELEASE, Fitness

_STREAMING_WITHIN = 30.0
# A new problem in one of these may be the release's doing.
_SOFTWARE = ("task", "adviser", "disk", "state", "policy", "configuration", "bluetooth", "sms")


def fitness_of(hub: Hub) -> Fitness:
    view = hub.view()
    working = {
        f"sensor {name}"
        for name, sensor in view.sensors.items()
        if not sensor.button
        and sensor.silent_seconds is not None
        and sensor.silent_seconds < _STREAMING_WITHIN
    }
    if HOSPITAL not in view.problems and (hub.has_had_a_receipt or not hub.expects_receipts):
        working.add(HOSPITAL)
    return Fitness(
        release=THIS_RELEASE.name,
        run=hub.store.run_id,
        is_alerting=any(map(_holds_a_release, view.alerts)),
        clock_is_trusted=hub.clock.trusted,
        working=frozenset(working),
        troubled=frozenset(part for part in view.problems if part.partition(":")[0] in _SOFTWARE),
    )


def _holds_a_release(alert: AlertView) -> bool:
    """A fault can last for weeks, and so can a review that the hospital already has."""
    return alert.response.urgent or (alert.response is not TECHNICAL and bool(alert.upcoming))
