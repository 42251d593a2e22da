"""Strangers, enrolment and the paper's conditions for speakers."""

import numpy as np

import utterkin
from benchmarks.accuracy.conditions import RATE, telephone
from benchmarks.accuracy.tasks import detection
from benchmarks.markdown import percent, table
from utterkin.input.audio.streams import blocks
from utterkin.input.corpora.corpus import Corpus, read_corpus
from utterkin.input.corpora.sources import recordings

DRAWS = 10


def _halves(folder, name):
    train, test = (
        read_corpus(folder / name / f"{half}.csv", label="speaker") for half in ("train", "test")
    )
    return train, test, sorted(set(train.labels))


def _of(corpus, people):
    return corpus.select(np.flatnonzero(np.isin(corpus.labels, people)).tolist())


def _named(model, corpus, **options):
    found = model.predict(corpus.recordings, **options)
    return np.mean([each.label == label for each, label in zip(found, corpus.labels, strict=True)])


def strangers(folder):
    """Enrolled people, strangers and background voices are three separate random sets."""
    rows = []
    for name, enrolled, unknown, background in (
        ("voices122", 100, 22, 0),
        ("voices122", 30, 22, 0),
        ("voices122", 5, 22, 0),
        ("voices122", 5, 22, 60),
        ("readers29", 22, 7, 0),
        ("readers29", 5, 7, 0),
        ("readers29", 5, 7, 17),
    ):
        train, test, people = _halves(folder, name)
        rates = []
        for draw in range(DRAWS):
            order = np.random.default_rng(draw).permutation(people)
            rates.append(
                utterkin.evaluate(
                    _of(train, order[:enrolled]),
                    test=_of(test, order[: enrolled + unknown]),
                    background=_of(train, order[-background:]) if background else None,
                ).open_set
            )
        named = [each["named_correctly"] for each in rates]
        refused = [1 - each["strangers_accepted"] for each in rates]
        spans = (
            f"{percent(np.mean(r))} ({percent(min(r))} to {percent(max(r))})"
            for r in (named, refused)
        )
        rows.append((name, enrolled, unknown, background, *spans))
    header = ("Corpus", "Enrolled", "Strangers", "Background", "Named correctly", "Turned away")
    return table(f"Mean (range) over {DRAWS} draws of people", header, rows)


def enrolment(folder):
    train, test, people = _halves(folder, "voices122")
    first = grown = utterkin.train(_of(train, people[:100]))
    for person in people[100:]:
        grown = grown.enroll(person, _of(train, [person]).recordings)
    late = _of(test, people[100:])
    refused = np.mean([each.status == "unknown" for each in first.predict(late.recordings)])
    rows = [
        (
            "The first 100",
            "",
            percent(_named(first, _of(test, people[:100]))),
            f"{percent(refused)} turned away",
        )
    ]
    for name, model in (
        ("100, then 22 enrolled", grown),
        ("All 122 at once", utterkin.train(train)),
    ):
        rates = _named(model, test, closed_set=True), _named(model, test), _named(model, late)
        rows.append((name, *map(percent, rates)))
    return table("Enrolment", ("Trained on", "Closed set", "Named by default", "The last 22"), rows)


def papers_conditions(folder):
    train, test, people = _halves(folder, "voices122")

    def heard(part):
        return np.concatenate([block for recording in part for block in blocks(recording)])

    def corpus(parts, labels, change):
        items = recordings([change(heard(part)) for part in parts]).recordings
        return Corpus(items, {"speaker": tuple(labels)}, label_column="speaker")

    rows = []
    for band, change in (("wide", lambda samples: (samples, RATE)), ("telephone", telephone)):
        tested = corpus([[r] for r in test.recordings], test.labels, change)
        for how, parts, labels in (
            ("five recordings", [[r] for r in train.recordings], train.labels),
            ("one joined recording", [_of(train, [p]).recordings for p in people], people),
        ):
            result = utterkin.evaluate(corpus(parts, labels, change), test=tested)
            rows.append((band, how, percent(result.accuracy), *detection(result)))
    return table("voices122", ("Band", "A speaker has", "Accuracy", "EER", "minDCF"), rows)
