"""Training and bulk prediction with the default recipe, as whole processes."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from benchmarks.speed.measuring import UTTERKIN, Check, Row, Setup, python, read_manifest

_PEER, _SCRIPT = "openSMILE ComParE and an SVM", Path(__file__).with_name("stock_opensmile.py")


def measure(setup: Setup) -> Iterator[Row]:
    # The quickest of two runs leaves out compilation and a cold disk.
    manifest, repeats = setup.manifest("emodb/all.csv"), setup.repeats(2)
    options = ("--label", "emotion", "--no-cache", "-o", "ours")
    ours = python(*UTTERKIN, "train", manifest, *options, repeats=repeats)
    theirs = python(_SCRIPT, "train", manifest, "theirs", repeats=repeats)
    yield Row("`train` on Emo-DB", _PEER, ours.seconds, theirs.seconds)

    for name in ("emodb/all.csv", "ravdess/all.csv"):
        manifest = setup.manifest(name)
        ours = python(*UTTERKIN, "predict", "ours", manifest, "--json", repeats=repeats)
        theirs = python(_SCRIPT, "predict", manifest, "theirs", repeats=repeats)
        check = Check()
        if name == "emodb/all.csv":  # both were trained on these, so both should know them
            pairs = zip(json.loads(ours.output), json.loads(theirs.output), strict=True)
            same = fmean(entry["label"] == label for entry, label in pairs)
            check = Check(f"{same:.1%} of labels the same", same >= 0.95)
        work = f"`predict` of {len(read_manifest(manifest)):,} files of {name}"
        yield Row(work, _PEER, ours.seconds, theirs.seconds, check)
