import tracemalloc
from itertools import pairwise, product

import numpy as np
import pytest
import soxr
from toy_corpus import GLIDES, QUICK, RATE, vowel, write_manifest, write_sound

import utterkin
from utterkin.frames.extraction import Audio
from utterkin.frames.features import Features
from utterkin.kernels import Fisher
from utterkin.learners.base import Ridge
from utterkin.tasks.recipe import Recipe, View
from utterkin.tasks.timeline.labels import best_path

ENROLLED, STRANGERS = range(12), range(40, 46)


def speech(speaker, take, vowels=4):
    return np.concatenate([vowel(n % 3 - 1, speaker, 10 * take + n) for n in range(vowels)])


def joined(turns, pause_s=1.0):
    """The signal, and the start and end of each turn."""
    pause, parts, times = np.zeros(round(pause_s * RATE), np.float32), [], []
    for turn in turns:
        start = sum(map(len, parts)) + len(pause)
        parts += [pause, turn]
        times.append((start / RATE, (start + len(turn)) / RATE))
    return np.concatenate([*parts, pause]), times


def said_at(spans, second):
    (span,) = (span for span in spans if span.start <= second < span.end)
    return span.label or span.status


@pytest.fixture(scope="module")
def speakers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speakers")
    rows = [
        {"path": write_sound(folder / f"{s}-{t}.wav", speech(s, t)), "speaker": f"s{s}"}
        for s, t in product(ENROLLED, range(4))
    ]
    view = View("voice", Fisher(4), Features(("rich-cepstra",), deltas=0, standardise=True))
    recipe = Recipe("voice", (view,), Ridge(), Audio(condition=True))
    return utterkin.train(rows, label="speaker", recipe=recipe)


@pytest.fixture(scope="module")
def talk():
    return joined([speech(speaker, 9, 6) for speaker in (3, 0, 7, 0)], pause_s=1.5)


def test_spans_cover_the_recording_and_follow_the_turns(speakers, talk):
    signal, times = talk
    spans = speakers.timeline((signal, RATE), closed_set=True)
    assert (spans[0].start, spans[-1].end) == (0, len(signal) / RATE)
    assert all(one.end == other.start for one, other in pairwise(spans))
    assert [span.label for span in spans[1::2]] == ["s3", "s0", "s7", "s0"]
    assert {span.status for span in spans[::2]} == {"silent"}
    np.testing.assert_allclose([(s.start, s.end) for s in spans[1::2]], times, atol=0.16)


def test_a_change_of_speaker_is_found_without_a_pause(speakers):
    first, second = speech(2, 9, 40), speech(5, 9, 12)
    spans = speakers.timeline((np.concatenate([first, second]), RATE), closed_set=True)
    assert [span.label for span in spans] == ["s2", "s5"]
    assert spans[0].end == pytest.approx(len(first) / RATE, abs=1)


def test_strangers_are_marked_unless_the_set_is_closed(speakers):
    signal, times = joined([speech(speaker, 9) for speaker in (*STRANGERS, 1, 2, 3)], 1.5)
    spans = speakers.timeline((signal, RATE))
    said = [said_at(spans, np.mean(turn)) for turn in times]
    assert said[:-3].count("unknown") >= len(STRANGERS) / 2
    assert said[-3:] == ["s1", "s2", "s3"]
    assert "unknown" not in {s.status for s in speakers.timeline((signal, RATE), closed_set=True)}


@pytest.mark.parametrize("gain", [1e-3, 30.0])
def test_gain_changes_nothing(speakers, talk, gain):
    assert speakers.timeline((gain * talk[0], RATE)) == speakers.timeline((talk[0], RATE))


def test_long_hiss_is_silence_at_the_start_and_in_the_middle(speakers):
    signal, times = joined([speech(1, 9), speech(4, 9)], pause_s=40)
    signal += np.random.default_rng(0).normal(0, 0.001, len(signal))
    spans = speakers.timeline((signal, RATE), closed_set=True)
    assert [span.label for span in spans] == [None, "s1", None, "s4", None]
    np.testing.assert_allclose([(s.start, s.end) for s in spans[1::2]], times, atol=0.16)


@pytest.mark.parametrize(("rate", "channels", "size"), [(16000, 1, 97), (44100, 2, 30011)])
def test_live_blocks_give_the_spans_of_the_whole(speakers, talk, rate, channels, size):
    signal = np.tile(soxr.resample(talk[0], RATE, rate)[:, None], channels)
    live = speakers.live_timeline(rate, channels)
    early = [span for at in range(0, len(signal), size) for span in live.feed(signal[at:][:size])]
    assert len(early) >= 4
    assert early + live.finish() == speakers.timeline((signal, rate))
    with pytest.raises(utterkin.UsageError, match="finished"):
        live.feed(signal)


def test_memory_does_not_grow_with_length(speakers):
    block, live, peaks = speech(1, 9, 20), speakers.live_timeline(RATE), []
    tracemalloc.start()
    try:
        for _ in range(2):
            tracemalloc.reset_peak()
            for _ in range(24):
                live.feed(block)
            peaks.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_classes_as_short_as_their_examples_are_told_apart(toy):
    labels = ["rise", "fall", "level", "rise"]
    signal, times = joined([vowel(GLIDES[label], 1, 99) for label in labels], pause_s=0.4)
    spans = utterkin.train(toy, recipe=QUICK).timeline((signal, RATE))
    assert [said_at(spans, np.mean(turn)) for turn in times] == labels


def test_a_regression_gives_values(toy):
    rows = [row | {"label": GLIDES[row["label"]]} for row in toy]
    model = utterkin.train(rows, recipe=QUICK, regress=True)
    signal, _ = joined([vowel(glide, 1, 99) for glide in (-1, 1)], pause_s=2)
    low, high = (span for span in model.timeline((signal, RATE)) if span.status == "ok")
    assert low.value < -0.3 < 0.3 < high.value
    assert high.to_dict()["label"] == f"{high.value:.6g}"


def test_a_cut_keeps_the_times_of_its_file(speakers, talk, tmp_path):
    row = {"path": write_sound(tmp_path / "talk.wav", talk[0]), "start": 4.5, "end": 12}
    spans = speakers.timeline(write_manifest(tmp_path / "cut.csv", [row]), closed_set=True)
    assert (spans[0].start, spans[-1].end) == (4.5, 12)
    assert said_at(spans, np.mean(talk[1][1])) == "s0"


def test_silence_a_sliver_and_nothing(speakers):
    assert speakers.timeline((np.zeros(RATE), RATE)) == [utterkin.Span(0, 1, "silent")]
    (sliver,) = speakers.timeline((speech(1, 9)[:900], RATE), closed_set=True)
    assert (sliver.end, sliver.status) == (900 / RATE, "ok")
    assert speakers.live_timeline(RATE).finish() == []


def test_bad_input_is_refused_in_words(speakers, toy, tmp_path):
    with pytest.raises(utterkin.DataError, match=r"gone\.wav.*no such file"):
        speakers.timeline(tmp_path / "gone.wav")
    with pytest.raises(utterkin.UsageError, match="one recording"):
        speakers.timeline([toy[0]["path"], toy[1]["path"]])
    with pytest.raises(utterkin.DataError, match="NaN"):
        speakers.live_timeline(RATE).feed(np.full(9, np.nan))


def test_the_best_path_is_that_of_exhaustive_search():
    rng = np.random.default_rng(0)
    for evidence, costs in zip(rng.normal(size=(20, 5, 3)), rng.random((20, 4)), strict=True):
        totals = {
            path: evidence[range(5), path].sum() - costs @ (np.diff(path) != 0)
            for path in product(range(3), repeat=5)
        }
        assert tuple(best_path(evidence, costs)) == max(totals, key=totals.get)
