"""How well search finds recordings without labels, and how a query's time grows with the index.

python benchmarks/search.py accuracy CORPORA
python benchmarks/search.py scale CORPORA --sizes 1000 10000
python benchmarks/search.py scale CORPORA --sizes 1000 100000 --manifest large.csv
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

import utterkin
from utterkin.frames.degrade import degraded
from utterkin.input.audio.streams import blocks
from utterkin.input.corpora.corpus import Corpus
from utterkin.input.corpora.sources import recordings
from utterkin.input.recording import RATE, Recording

RANKED_QUERIES = 200  # for mean average precision, each ranks the whole corpus
SCALE_QUERIES, COLD_QUERIES = 50, 5
INDEXED = ("emodb/all.csv", "ravdess/all.csv", "esc10/all.csv", "digits/all.csv")
SPEAKERS = ("voices122", "readers29")


def labels_by_path(corpus: Corpus, column: str) -> dict[str, str]:
    paths = (os.path.realpath(recording.source) for recording in corpus.recordings)
    return dict(zip(paths, corpus.column(column), strict=True))


def same_speaker_first(index: utterkin.Index, folder: Path) -> float:
    known = labels_by_path(recordings(folder / "train.csv"), "speaker")
    queries = recordings(folder / "test.csv")
    first = [known[os.path.realpath(each.matches[0].path)] for each in index.search(queries, 1)]
    return float(np.mean(np.array(first) == queries.column("speaker")))


def mean_average_precision(index: utterkin.Index, corpus: Corpus, column: str) -> float:
    """Each query is left out of its own ranking."""
    known = labels_by_path(corpus, column)
    queries = np.random.default_rng(0).permutation(list(known))[:RANKED_QUERIES].tolist()
    precisions = []
    for query, found in zip(queries, index.search(queries, len(known), exact=True), strict=True):
        paths = [os.path.realpath(match.path) for match in found.matches]
        ranks = np.flatnonzero([known[path] == known[query] for path in paths if path != query])
        precisions.append(np.mean(np.arange(1, len(ranks) + 1) / (ranks + 1)))
    return float(np.mean(precisions))


def accuracy(corpora: Path, recipes: list[str], scratch: Path) -> None:
    for number, recipe in enumerate(recipes):
        for name in SPEAKERS:
            data = corpora / name / "train.csv"
            index = utterkin.index(data, scratch / f"{name}-{number}", recipe=recipe)
            share = same_speaker_first(index, corpora / name)
            print(f"{recipe}, {name}: same speaker first {share:.1%}", flush=True)
        for name, column in (("esc10", "label"), ("digits", "digit")):
            corpus = recordings(corpora / name / "all.csv")
            index = utterkin.index(corpus, scratch / f"{name}-{number}", recipe=recipe)
            precision = mean_average_precision(index, corpus, column)
            print(f"{recipe}, {name}: mean average precision {precision:.1%}", flush=True)


def altered_corpus(corpora: Path, size: int, scratch: Path) -> list[Recording]:
    """The corpora in random order, and then degraded copies of them, up to `size`."""
    manifests = [*INDEXED, *(f"{name}/train.csv" for name in SPEAKERS)]
    originals = recordings([corpora / manifest for manifest in manifests]).recordings
    rng = np.random.default_rng(0)
    listed = [originals[at] for at in rng.permutation(len(originals))]
    while len(listed) < size:
        copy, source = divmod(len(listed), len(originals))
        signal = degraded(np.concatenate(list(blocks(listed[source]))), rng, copy)
        path = scratch / f"{len(listed)}.wav"
        soundfile.write(path, 0.9 * signal / np.abs(signal).max(), RATE)
        listed.append(Recording(str(path), path))
    return listed


def clocks() -> np.ndarray:
    """Wall time, and the CPU time of this process and the commands it has run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([time.perf_counter(), time.process_time() + sum(children[:2])])


def median_time(call: Callable[[str], object], queries: list[str]) -> str:
    times = []
    for query in queries:
        began = clocks()
        call(query)
        times.append(clocks() - began)
    wall, cpu = 1000 * np.median(times, axis=0)
    return f"{wall:.0f} ms ({cpu:.0f} ms of CPU)"


def run_command(index: Path, query: str) -> None:
    command = [sys.executable, "-m", "utterkin", "search", index, query]
    subprocess.run(command, check=True, capture_output=True)


def scale(
    corpora: Path, listed: list[Recording], sizes: list[int], recipe: str, path: Path
) -> None:
    """One index, grown to each size in turn. The queries are test recordings, never indexed."""
    tests = recordings([corpora / name / "test.csv" for name in SPEAKERS]).recordings
    queries = [str(each.source) for each in tests[:: len(tests) // SCALE_QUERIES]][:SCALE_QUERIES]
    for before, size in zip([0, *sizes], sizes, strict=False):
        began = clocks()
        index = utterkin.index(listed[before:size], path, recipe=recipe)
        cpu, peak = (clocks() - began)[1], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(
            f"{len(index)} recordings: {path.stat().st_size / 2**20:.0f} MiB on disk,"
            f" {cpu:.0f} s of CPU to add, peak memory so far {peak / 2**10:.0f} MiB"
        )
        quick, exact = (index.search(queries, exact=each) for each in (False, True))
        recalled = [
            match.path in {own.path for own in found.matches}
            for found, truth in zip(quick, exact, strict=True)
            for match in truth.matches
        ]
        print(f"  of the exact top ten, found {np.mean(recalled):.1%}")
        print(f"  warm query {median_time(index.search, queries)}")
        cold = median_time(partial(run_command, path), queries[:COLD_QUERIES])
        print(f"  whole command {cold}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["accuracy", "scale"])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--recipes", nargs="+", help="default: search, and for accuracy gmm-slpmk")
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10000])
    parser.add_argument("--manifest", type=Path, help="to index, in place of altered copies")
    arguments = parser.parse_args()
    corpora, sizes = arguments.corpora.resolve(), sorted(arguments.sizes)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if arguments.what == "accuracy":
            accuracy(corpora, arguments.recipes or ["search", "gmm-slpmk"], scratch)
            return
        if arguments.manifest:
            rows = recordings(arguments.manifest).recordings
            listed = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]
        else:
            listed = altered_corpus(corpora, sizes[-1], scratch)
        for number, recipe in enumerate(arguments.recipes or ["search"]):
            print(f"Recipe {recipe}")
            scale(corpora, listed, sizes, recipe, scratch / f"index-{number}")


if __name__ == "__main__":
    main()
