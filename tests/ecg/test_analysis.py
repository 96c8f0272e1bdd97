import numpy as np
import pytest

from gateway.signals.ecg.analysis import analyse
from tests.ecg.signals import played

SECONDS = np.arange(30 * 130) / 130
HISS = np.random.default_rng(0).normal(0, 7, len(SECONDS))


def kinds(signal, rate=130):
    return [episode.kind for episode in analyse(signal, rate).episodes]


@pytest.mark.parametrize(
    ("rate", "gain", "pulse"), [(130, 1, 72), (100, -1, 40), (128, 0.3, 110), (250, 3, 170), (512.5, 1, 60)]
)
def test_each_beat_is_found_at_its_peak(rate, gain, pulse):
    signal = played("sinus", 20, rate=rate, pulse=pulse)
    peaks = np.flatnonzero((signal[1:] >= 700) & (signal[:-1] < 700)) / rate
    analysis = analyse(gain * signal + 5000, rate)
    assert [beat.time for beat in analysis.beats] == pytest.approx(peaks, abs=0.05)
    assert not any(beat.ventricular for beat in analysis.beats)
    assert analysis.episodes == []


def test_early_wide_beats_are_ventricular_and_are_left_out_of_variability():
    analysis = analyse(played("sinus", 150, ectopy=0.25), 130)
    early = np.diff([beat.time for beat in analysis.beats]) < 0.65
    assert early.sum() > 20
    assert [beat.ventricular for beat in analysis.beats[1:]] == early.tolist()
    assert analysis.summary.ventricular == pytest.approx(early.sum(), abs=2)
    assert 10 < analysis.summary.rmssd_ms < 40
    assert 10 < analysis.summary.sdnn_ms < 30
    assert analysis.episodes == []


@pytest.mark.parametrize(("rhythm", "within"), [("vf", 15), ("vt", 32), ("asystole", 5), ("noise", 8)])
def test_an_episode_is_raised_in_time_and_ends(rhythm, within):
    [episode] = analyse(played("sinus", 40, rhythm, 40, "sinus", 20), 130).episodes
    assert (episode.kind, episode.ongoing) == (rhythm, False)
    assert (episode.start, episode.end) == pytest.approx((40, 80), abs=4)
    assert 40 < episode.raised_at < 40 + within


def test_fibrillation_has_no_beats_and_tachycardia_only_ventricular_ones():
    vf, vt = (analyse(played("sinus", 40, rhythm, 40, "sinus", 20), 130).beats for rhythm in ("vf", "vt"))
    assert [beat for beat in vf if 44 < beat.time < 76] == []
    assert {beat.ventricular for beat in vt if 44 < beat.time < 76} == {True}


def test_atrial_fibrillation_is_found_in_an_ecg():
    assert kinds(played("sinus", 20, "af", 120)) == ["af"]


@pytest.mark.parametrize(("rhythm", "seconds"), [("vf", 4), ("vt", 10), ("asystole", 2)])
def test_a_short_run_is_no_episode(rhythm, seconds):
    assert kinds(played("sinus", 15, rhythm, seconds, "sinus", 15)) == []


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(0 * SECONDS, id="zeros"),
        pytest.param(0 * SECONDS + 20_000, id="at the rail"),
        pytest.param(np.nan * SECONDS, id="missing"),
        pytest.param(np.inf + SECONDS, id="infinite"),
        pytest.param(100 * np.sin(2 * np.pi * 50 * SECONDS) + HISS, id="mains hum"),
        pytest.param(4000 * np.exp(-SECONDS / 2) + HISS, id="amplifier recovering"),
        pytest.param(np.minimum(SECONDS / 0.5, 1) * 2000 * np.exp(-SECONDS / 3) + HISS, id="slow jolt"),
        pytest.param(100 * HISS, id="white noise"),
        pytest.param(np.append(played("noise", 5), HISS), id="pulled off"),
    ],
)
def test_a_failed_lead_is_noise_and_never_lethal(fault):
    assert set(kinds(np.append(played("sinus", 15), fault))) == {"noise"}


def test_asystole_needs_a_heart_before_it():
    assert kinds(HISS) == ["noise"]


def test_someone_who_often_pauses_is_given_longer_but_not_for_ever():
    pausing = ("sinus", 10, "asystole", 2) * 3
    assert kinds(played(*pausing, "sinus", 60, "asystole", 3.9, "sinus", 10)) == []
    assert kinds(played(*pausing, "sinus", 60, "asystole", 9)) == ["asystole"]


def test_the_pauses_that_lead_up_to_an_arrest_do_not_delay_it():
    pausing = ("sinus", 10, "asystole", 2) * 3
    assert kinds(played(*pausing, "sinus", 10, "asystole", 3.9, "sinus", 10)) == ["asystole"]


def ended_by_a_pause(rhythm, seconds):
    """The recording stops `seconds` after its last beat."""
    beating = played(rhythm, 30)
    last = np.flatnonzero(beating > 700)[-1]
    return np.append(beating[: last + 20], HISS)[: last + round(seconds * 130)]


def test_a_steady_pulse_that_stops_is_raised_by_the_fourth_second_and_an_irregular_one_later():
    def delays(rhythm):
        signals = (ended_by_a_pause(rhythm, 6)[shift:] for shift in range(0, 64, 8))
        return [each.raised_at - each.start for signal in signals for each in analyse(signal, 130).episodes]

    assert (min(delays("sinus")), max(delays("sinus"))) == pytest.approx((3.53, 3.97), abs=0.04)
    assert min(delays("af")) >= 3.8


@pytest.mark.parametrize(
    "line",
    [
        pytest.param(280 * np.maximum(0, np.sin(2 * np.pi * 1.2 * SECONDS)) ** 12, id="tall P waves"),
        pytest.param(600 * np.sin(2 * np.pi * 0.2 * SECONDS), id="drift"),
        pytest.param(5 * HISS[::-1], id="muscle noise"),
    ],
)
def test_asystole_need_not_be_a_flat_line(line):
    signal = ended_by_a_pause("sinus", 6)
    signal[-5 * 130 :] += line[: 5 * 130]
    assert "asystole" in kinds(signal)


def running(steps_a_minute, microvolts):
    phase = 2 * np.pi * steps_a_minute / 60 * np.arange(60 * 130) / 130
    footfalls = np.sin(phase) + 0.8 * np.sin(2 * phase + 1) + 0.2 * np.sin(phase / 2)
    return played("sinus", 60, pulse=145) + microvolts * footfalls


@pytest.mark.parametrize(("steps_a_minute", "microvolts"), [(110, 900), (160, 600), (180, 600)])
def test_footfalls_with_beats_marching_through_are_not_lethal(steps_a_minute, microvolts):
    assert set(kinds(np.append(played("sinus", 40), running(steps_a_minute, microvolts)))) <= {"noise"}


def test_fibrillation_that_ends_a_run_is_raised_in_time():
    episodes = analyse(np.append(running(160, 600), played("vf", 20)), 130).episodes
    assert [60 < each.raised_at < 72 for each in episodes if each.kind == "vf"] == [True]


def test_pacing_spikes_that_the_heart_no_longer_follows_are_asystole():
    since = SECONDS % 0.9 - 0.3
    spikes = np.convolve(np.diff(since > 0, prepend=False) & (since > 0), [900, -500], "same")
    captured = 400 * np.exp(-(((since - 0.35) / 0.08) ** 2)) - 900 * np.exp(-(((since - 0.09) / 0.05) ** 2))
    assert kinds(spikes + captured + HISS) == []
    assert kinds(spikes + captured * (SECONDS < 18) + HISS) == ["asystole"]


def test_small_narrow_beats_after_large_wide_ones_are_no_pacing_spikes():
    narrow = 700 * np.exp(-0.5 * ((SECONDS % 0.8 - 0.4) / 0.011) ** 2) + HISS
    assert kinds(np.concatenate([played("sinus", 15), 2 * played("vt", 6), narrow])) == []


@pytest.mark.parametrize(("pulse", "named"), [(215, ["vf", "vt"]), (300, ["vf"])])
def test_waves_that_go_on_repeating_are_renamed_vt_unless_they_are_flutter(pulse, named):
    phase = 2 * np.pi * pulse / 60 * np.arange(50 * 130) / 130
    waves = 900 * np.sin(phase) + 150 * np.sin(2 * phase)
    episodes = analyse(np.append(played("sinus", 20), waves), 130).episodes
    assert [episode.kind for episode in episodes] == named
    assert episodes[0].raised_at < 35
    assert [episode.kind for episode in episodes if episode.ongoing] == named[-1:]


def test_the_waves_of_fibrillation_are_not_counted_as_beats():
    assert analyse(played("sinus", 30, "vf", 30), 130).summary.beats == pytest.approx(36, abs=5)


def test_fibrillation_that_fades_out_becomes_asystole():
    assert kinds(played("sinus", 15, "vf", 20, "asystole", 20)) == ["vf", "asystole"]


def test_a_lost_signal_does_not_end_a_lethal_rhythm():
    episodes = analyse(np.append(played("sinus", 15, "vf", 20), 0 * SECONDS), 130).episodes
    assert [(episode.kind, episode.ongoing) for episode in episodes] == [("vf", True), ("noise", True)]


def test_what_comes_later_changes_nothing_already_raised():
    signal = played("sinus", 40, "vf", 40, "sinus", 20)
    [whole] = analyse(signal, 130).episodes
    [cut] = analyse(signal[: round(whole.raised_at * 130)], 130).episodes
    assert (cut.start, cut.raised_at) == (whole.start, whole.raised_at)
