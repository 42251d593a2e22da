"""The paper's pipeline on its own protocol, as whole processes."""

import json
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.speed.measuring import UTTERKIN, Check, Row, Setup, python

_ACCURACY_GAP = 0.04  # about the half-width of a 95% interval on 493 recordings


def measure(setup: Setup) -> Iterator[Row]:
    def task(setup: Setup) -> tuple[object, ...]:
        manifest = setup.manifest("emodb/paper.csv")
        return manifest, "--label", "emotion", "--components", setup.components, "--levels", 3

    options = ("--recipe", "gmm-slpmk", "--fold-column", "fold", "--no-cache", "--json")
    # Both sides compile loops on their first run ever, which is not what is compared here.
    small = task(replace(setup, trial=True))
    python(*UTTERKIN, "evaluate", *small, *options)
    python(setup.baseline, *small)

    ours = python(*UTTERKIN, "evaluate", *task(setup), *options, repeats=setup.repeats(3))
    theirs = python(setup.baseline, *task(setup))
    our_accuracy, their_accuracy = (json.loads(run.output)["accuracy"] for run in (ours, theirs))
    check = Check(
        f"accuracy {our_accuracy:.1%} against {their_accuracy:.1%}",
        setup.trial or our_accuracy >= their_accuracy - _ACCURACY_GAP,
    )
    work = f"`evaluate` of gmm-slpmk, Q = {setup.components}, J = 3, on Emo-DB"
    yield Row(work, setup.baseline.name, ours.seconds, theirs.seconds, check)
    yield Row("Its peak memory", setup.baseline.name, ours.peak_mb, theirs.peak_mb, unit="MB")
