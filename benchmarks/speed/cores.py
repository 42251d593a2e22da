"""What a second core gives."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.speed.measuring import UTTERKIN, Check, Process, Row, Setup, python


def measure(setup: Setup) -> Iterator[Row]:
    if len(os.sched_getaffinity(0)) < 2:
        raise RuntimeError("this stage needs two cores")

    def evaluate(setup: Setup, jobs: int) -> Process:
        options = ("--label", "emotion", "--fold-column", "fold", "--no-cache", "--json")
        manifest = setup.manifest("ravdess/all.csv")
        return python(*UTTERKIN, "evaluate", manifest, *options, "--jobs", jobs)

    evaluate(replace(setup, trial=True), 2)  # compiles, if nothing has yet
    two, one = evaluate(setup, 2), evaluate(setup, 1)
    ours, theirs = (json.loads(run.output)["uar"] for run in (two, one))
    check = Check(f"UAR {ours:.1%} against {theirs:.1%}", abs(ours - theirs) < 0.005)
    yield Row("`evaluate` on RAVDESS, two cores", "one core", two.seconds, one.seconds, check)
    yield Row("Its peak memory", "one core", two.peak_mb, one.peak_mb, unit="MB")
