"""Draws what was found in an ECG or in beat intervals."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator

from gateway.domain.errors import VitalgateError
from gateway.networks.network import Array
from gateway.recordings.ecg import Ecg
from gateway.signals.ecg.analysis import Analysis
from gateway.signals.ecg.episodes import Episode, Kind

# The gravest first, which is the order in which episodes get a strip.
_COLOURS: dict[Kind, str] = {
    "vf": "#c1121f",
    "asystole": "#6a4c93",
    "vt": "#f77f00",
    "af": "#0077b6",
    "noise": "#8d99ae",
}
_STRIP_SECONDS, _MOST_STRIPS = 12, 5


def plot_intervals(rr_ms: Sequence[float], episodes: list[Episode], path: Path) -> None:
    figure = Figure(figsize=(12, 3), layout="constrained")
    times = np.cumsum([0, *rr_ms]) / 1000
    _overview(figure.subplots(), times, np.zeros(len(times), bool), episodes)
    _save(figure, path)


def plot_ecg(ecg: Ecg, analysis: Analysis, path: Path) -> None:
    """The pulse throughout, then a strip at the start of each of the gravest episodes."""
    gravest = sorted(analysis.episodes, key=lambda episode: list(_COLOURS).index(episode.kind))[:_MOST_STRIPS]
    strips = sorted((max(0, each.start - 3), f"{each.kind} from {each.start:.0f} s") for each in gravest)
    strips = strips or [(0, "the start")]
    figure = Figure(figsize=(12, 2.4 * (1 + len(strips))), layout="constrained")
    overview, *rows = figure.subplots(1 + len(strips))
    times, ventricular, _ = np.reshape(analysis.beats, (-1, 3)).T
    _overview(overview, times, ventricular > 0, analysis.episodes)
    overview.set_xlim(0, ecg.seconds / 60)
    for axes, (start, title) in zip(rows, strips, strict=True):
        _strip(axes, ecg, analysis, start)
        axes.set_title(title, loc="left")
    _save(figure, path)


def _overview(axes: Axes, times: Array, ventricular: Array, episodes: list[Episode]) -> None:
    minutes, pulse = times[1:] / 60, 60 / np.maximum(np.diff(times), 0.2)
    axes.plot(minutes[~ventricular[1:]], pulse[~ventricular[1:]], "k.", markersize=2, label="normal beat")
    if ventricular.any():
        axes.plot(
            minutes[ventricular[1:]], pulse[ventricular[1:]], "rx", markersize=3, label="ventricular beat"
        )
    for kind, colour in _COLOURS.items():
        if bars := [
            (each.start / 60, (each.end - each.start) / 60) for each in episodes if each.kind == kind
        ]:
            axes.broken_barh(
                bars, (0, 1), transform=axes.get_xaxis_transform(), color=colour, alpha=0.25, label=kind
            )
    axes.set(xlabel="minutes", ylabel="beats a minute")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=7, frameon=False, markerscale=2)


def _strip(axes: Axes, ecg: Ecg, analysis: Analysis, start: float) -> None:
    first, end = round(start * ecg.rate), start + _STRIP_SECONDS
    millivolts = ecg.microvolts[first : round(end * ecg.rate)] / 1000
    axes.plot((first + np.arange(len(millivolts))) / ecg.rate, millivolts, "k", linewidth=0.8)
    for time, ventricular, _ in analysis.beats:
        if start < time < end:
            letter, colour = ("V", "r") if ventricular else ("N", "k")
            axes.text(time, 0.92, letter, color=colour, ha="center", transform=axes.get_xaxis_transform())
    axes.set(xlim=(start, end), xlabel="seconds", ylabel="mV")
    axes.margins(y=0.2)
    axes.xaxis.set_minor_locator(MultipleLocator(0.2))
    axes.grid(which="both", color="#f4b6b6", linewidth=0.5)


def _save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path)
    except (OSError, ValueError) as error:
        raise VitalgateError(f"cannot write {path}: {error}") from None
