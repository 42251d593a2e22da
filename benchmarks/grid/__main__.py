"""Time each command and its Python call over sizes, lengths and formats, beside decoding alone."""

import argparse
import multiprocessing
import os
import shlex
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.grid.shapes import Shape
from benchmarks.markdown import table
from benchmarks.speed.measuring import UTTERKIN, call_in, python, settle

FORMS = ("wav", "flac", "mp3", "opus")
SMALL, TENTH, LARGE, CLIPS = Shape(50, 2), Shape(500, 2), Shape(5000, 2), Shape(5000, 0.3)
MINUTES, HOUR = Shape(1, 360), Shape(1, 3600)
MANY = (SMALL, TENTH, LARGE, CLIPS)
TWO_LONG = (Shape(2, 360), Shape(2, 3600))


def _in_other_forms(*shapes: Shape) -> list[Shape]:
    return [Shape(shape.count, shape.seconds, form) for shape in shapes for form in FORMS[1:]]


@dataclass(frozen=True)
class Work:
    command: str  # DATA stands for the manifest
    call: str  # and here, `data`
    shapes: tuple[Shape, ...]


# Every command decodes alike, so the other formats are timed where decoding weighs most.
WORK = {
    "check": Work("check DATA", "check(data)", (*MANY, MINUTES, HOUR, *_in_other_forms(LARGE))),
    "train": Work("train DATA --no-cache -o new", "train(data, cache=False)", MANY),
    "voices": Work(
        "train DATA --task speakers --no-cache -o new",
        "train(data, task='speakers', cache=False)",
        (SMALL, TENTH, *TWO_LONG),
    ),
    "evaluate": Work("evaluate DATA --no-cache", "evaluate(data, cache=False)", MANY[:3]),
    "compare": Work(
        "compare DATA --recipes fisher,gmm-slpmk --folds 2 --no-cache",
        "compare(data, 'fisher,gmm-slpmk', folds=2, cache=False)",
        MANY[:3],
    ),
    "predict": Work(
        "predict model DATA",
        "load('model').predict(data)",
        (*MANY, MINUTES, HOUR, *_in_other_forms(SMALL, LARGE, CLIPS, HOUR)),
    ),
    "explain": Work(
        "predict model DATA --explain",
        "load('model').predict(data, explain=True)",
        (SMALL, TENTH, MINUTES, HOUR),
    ),
    "timeline": Work(
        "timeline model DATA",
        "load('model').timeline(data)",
        (MINUTES, HOUR, *_in_other_forms(HOUR)),
    ),
    "verify": Work("verify model NAME DATA", "load('model').verify('NAME', data)", (SMALL, LARGE)),
    "enroll": Work(
        "enroll new someone DATA", "load('new').enroll('someone', data)", (SMALL, TENTH, MINUTES)
    ),
    "index": Work("index DATA -o index-new", "index(data, 'index-new')", (*MANY, MINUTES, HOUR)),
    "search": Work(
        "search index DATA", "open_index('index').search(data)", (SMALL, TENTH, MINUTES, HOUR)
    ),
}
HEADER = ("Work", "Input", "Command", "Peak memory", "Python, warm", "Decoding", "Warm / decoding")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.grid", description=__doc__)
    parser.add_argument("speech", type=Path, help="a folder with a subfolder for each of 5 voices")
    parser.add_argument("folder", type=Path, help="where to keep the 3.3 GB cut from it")
    parser.add_argument("--only", action="append", choices=WORK, help="may be repeated")
    given = parser.parse_args()
    speech, folder = given.speech.resolve(), given.folder.resolve()
    settle()
    name = min(entry.name for entry in speech.iterdir() if entry.is_dir())
    rows = []
    # The calls run apart, since a new process inherits its parent's peak memory.
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker,
        TemporaryDirectory() as scratch,
    ):
        worker.submit(os.chdir, scratch).result()

        def there(function: str, *arguments: object):
            return worker.submit(call_in, "benchmarks.grid.calls", function, *arguments).result()

        with chdir(scratch):
            data = there("manifest", speech, folder, TENTH)
            python(*UTTERKIN, "train", data, "--task", "speakers", "--no-cache", "-o", "model")
            python(*UTTERKIN, "index", data, "-o", "index")
            for title in given.only or WORK:
                work = WORK[title]
                call = "utterkin." + work.call.replace("NAME", name)
                for at, shape in enumerate((work.shapes[0], *work.shapes)):
                    data = there("manifest", speech, folder, shape)
                    words = [
                        {"DATA": data, "NAME": name}.get(w, w) for w in shlex.split(work.command)
                    ]
                    floor = there("floor", data)
                    _start_afresh()
                    cold = python(*UTTERKIN, *words)
                    _start_afresh()
                    warm = there("timed", call, data)
                    if at:  # the first is a warm-up
                        times = (f"{each:.3g} s" for each in (warm, floor))
                        costs = f"{cold.seconds:.3g} s", f"{cold.peak_mb:,.0f} MB", *times
                        rows.append((title, shape, *costs, f"{warm / floor:.1f}"))
                        print(*rows[-1], sep=" | ", file=sys.stderr)
    print(table("Every command", HEADER, rows))


def _start_afresh() -> None:
    shutil.copy("model", "new")
    Path("index-new").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
