"""What a user waits for before any real work is done."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.speed.measuring import UTTERKIN, Row, Setup, python, read_manifest


def measure(setup: Setup) -> Iterator[Row]:
    manifest, repeats = replace(setup, trial=True).manifest("emodb/all.csv"), setup.repeats(7)
    train = (*UTTERKIN, "train", manifest, "--label", "emotion", "--no-cache", "-o", "model")
    predict = (*UTTERKIN, "predict", "model", read_manifest(manifest)[0]["path"])
    python(*train)
    peer, stock = "`import sklearn.svm`", python("-c", "import sklearn.svm", repeats=repeats)
    yield Row(
        "`predict` of one file", peer, python(*predict, repeats=repeats).seconds, stock.seconds
    )
    yield Row("`--help`", peer, python(*UTTERKIN, "--help", repeats=repeats).seconds, stock.seconds)

    for name, command in (("predict", predict), ("demo", (*UTTERKIN, "demo"))):
        env = os.environ | {"NUMBA_CACHE_DIR": str(Path(f"compiled-{name}").resolve())}
        first, second = (python(*command, env=env).seconds for _ in range(2))
        yield Row(f"`{name}`, run again", "its first run, which compiles", second, first)
