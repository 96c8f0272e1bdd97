from math import inf

import numpy as np
import pytest

from gateway.domain.events import EcgSamples, Notice, RhythmChanged
from gateway.signals.ecg.analysis import analyse
from gateway.signals.ecg.fibrillation import AfWatch
from gateway.signals.ecg.irregularity import af_episodes
from gateway.signals.ecg.live import EcgWatch
from tests.ecg.signals import intervals, played


def stream(watch, signal, rate=130, size=73, gap=inf):
    return [
        event
        for first in range(0, len(signal), size)
        for event in watch.feed(
            EcgSamples("strap", rate, signal[first : first + size].tolist(), 0 if first else gap)
        )
    ]


def test_an_episode_gives_its_start_its_strip_and_its_end():
    signal = played("sinus", 40, "vf", 40, "sinus", 20)
    start, notice, end = stream(EcgWatch("strap"), signal)
    assert (start, end) == (RhythmChanged("strap", "vf", True), RhythmChanged("strap", "vf", False))
    strip, [episode] = notice.record, analyse(signal, 130).episodes
    assert (strip.sensor, strip.rhythm, strip.rate) == ("strap", "vf", 130)
    assert strip.onset == pytest.approx(10, abs=0.02)
    assert (
        list(strip.microvolts) == signal[: round(episode.raised_at * 130)][-len(strip.microvolts) :].tolist()
    )


@pytest.mark.parametrize("rate", [130, 250])
def test_packet_sizes_change_nothing(rate):
    signal = played("sinus", 10, "asystole", 6, "sinus", 8, "vf", 15, rate=rate)
    whole = stream(EcgWatch("strap"), signal, rate, len(signal))
    assert len(whole) == 5
    for size in (1, 73, 1000):
        assert stream(EcgWatch("strap"), signal, rate, size) == whole


def test_five_minutes_give_a_summary():
    [notice] = stream(EcgWatch("strap"), played("sinus", 301, ectopy=0.1))
    assert isinstance(notice, Notice)
    assert notice.record.seconds == pytest.approx(300, abs=1)
    assert notice.record.beats == pytest.approx(356, abs=4)
    assert 20 < notice.record.ventricular < 45
    assert 10 < notice.record.rmssd_ms < 40


@pytest.mark.parametrize("gap", [0.56, 6, 3600, inf])
def test_a_gap_is_no_pause_and_hides_nothing_after_it(gap):
    watch = EcgWatch("strap")
    assert stream(watch, played("sinus", 15)) == []
    assert stream(watch, played("sinus", 15) + 3000, gap=gap) == []
    assert stream(watch, played("vf", 15), gap=gap)[0] == RhythmChanged("strap", "vf", True)


def test_a_strap_that_reconnects_off_the_body_is_not_asystole():
    watch = EcgWatch("strap")
    assert stream(watch, played("sinus", 15)) + stream(watch, played("asystole", 20)) == []


@pytest.mark.parametrize("seconds", [0.3, 2])
def test_one_lost_packet_only_delays_asystole(seconds):
    watch = EcgWatch("strap")
    assert stream(watch, played("sinus", 15, "asystole", seconds)) == []
    assert stream(watch, played("asystole", 7), gap=0.56)[0] == RhythmChanged("strap", "asystole", True)


def test_an_empty_packet_and_a_new_rate_are_taken():
    watch = EcgWatch("strap")
    assert watch.feed(EcgSamples("strap", 130, [], inf)) == []
    assert stream(watch, played("sinus", 10)) == []
    events = stream(watch, played("sinus", 10, "asystole", 6, rate=250), rate=250)
    assert events[0] == RhythmChanged("strap", "asystole", True)


def test_intervals_show_fibrillation_starting_and_ending():
    watch = AfWatch("strap")
    assert watch.feed(intervals("sinus", 200)) == []
    assert [event for each in intervals("af", 200) for event in watch.feed([each])] == [
        RhythmChanged("strap", "af", True)
    ]
    assert watch.feed([0, 65535] * 200) == []
    assert watch.feed(intervals("sinus", 200)) == [RhythmChanged("strap", "af", False)]


@pytest.mark.parametrize("every", [2, 3, 4, None], ids=["bigeminy", "trigeminy", "quadrigeminy", "at random"])
def test_ectopic_beats_are_not_fibrillation(every):
    rr = np.array(intervals("sinus", 1200), float)
    early = np.arange(0, 1199, every) if every else np.cumsum(np.random.default_rng(0).integers(2, 9, 200))
    rr[early] *= 0.65
    rr[early + 1] *= 1.35
    assert AfWatch("strap").feed(rr.tolist()) == []


@pytest.mark.parametrize("lead_in", [200, 203, 206])
def test_a_short_episode_is_found_to_within_a_few_beats(lead_in):
    before, during = intervals("sinus", lead_in), intervals("af", 90)
    [episode] = af_episodes(before + during + before)
    edges = sum(before) / 1000, sum(before + during) / 1000
    assert (episode.start, episode.end) == pytest.approx(edges, abs=6)


def test_fibrillation_is_raised_at_the_same_moment_live_and_from_a_file():
    signal = played("sinus", 20, "af", 70)
    [episode] = analyse(signal, 130).episodes
    watch, known = EcgWatch("strap"), round(episode.raised_at * 130)
    assert stream(watch, signal[: known - 1]) == []
    assert stream(watch, signal[known - 1 : known], gap=0)[0] == RhythmChanged("strap", "af", True)


def test_deep_breathing_is_not_fibrillation():
    assert AfWatch("strap").feed((950 + 180 * np.sin(np.arange(1000) * 1.1)).tolist()) == []
