"""Train on 10,000 and 100,000 recordings, and measure what a Dask cluster adds.

The copies take 6 GB, in the folder that UTTERKIN_LARGE_CORPUS names, where they are kept, or else
in a temporary one. Training needs 10 GB more of temporary space.
"""

import os
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import utterkin
from benchmarks.markdown import table
from benchmarks.scale.corpus import write_corpus
from benchmarks.sections import run
from benchmarks.speed.measuring import UTTERKIN, python


def _folder():
    kept = os.environ.get("UTTERKIN_LARGE_CORPUS")
    return nullcontext(kept) if kept else TemporaryDirectory()


def training(corpora: Path) -> str:
    sizes, rows = [10_000, 100_000], []
    with _folder() as folder:
        for size, manifest in zip(sizes, write_corpus(corpora, Path(folder), sizes), strict=True):
            model = manifest.with_suffix(".utterkin")
            took = python(*UTTERKIN, "train", manifest, "--no-cache", "--jobs", 2, "-o", model)
            megabytes = model.stat().st_size / 1e6
            rows.append(
                (f"{size:,}", f"{took.seconds:.0f}", f"{took.peak_mb:.0f}", f"{megabytes:.0f}")
            )
    return table("Training", ("Recordings", "Seconds", "Peak memory, MB", "Model, MB"), rows)


def cluster(corpora: Path) -> str:
    """Two workers of one thread against two local threads. Traffic is all that loopback carried."""
    import psutil
    from distributed import Client, LocalCluster

    def timed(manifest, **options):
        began, sent = time.perf_counter(), psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        cpu = time.process_time()
        model = utterkin.train(manifest, cache=False, **options)
        sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent - sent
        return model, time.perf_counter() - began, time.process_time() - cpu, sent / 1e6

    rows, sizes = [], [100, 1000, 5000]
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with _folder() as folder, LocalCluster(n_workers=2, threads_per_worker=1, **settings) as local:
        warm_up, *manifests = write_corpus(corpora, Path(folder), sizes)
        with Client(local) as client:
            timed(warm_up, scheduler=client), timed(warm_up)
            for size, manifest in zip(sizes[1:], manifests, strict=True):
                here, local_s, *_ = timed(manifest)
                there, dask_s, client_s, traffic = timed(manifest, scheduler=client)
                ours, theirs = (
                    [list(p.probabilities.values()) for p in m.predict(warm_up)]
                    for m in (here, there)
                )
                gap = np.abs(np.subtract(ours, theirs)).max()
                rows.append(
                    (
                        size,
                        *(f"{x:.0f}" for x in (local_s, dask_s, client_s, traffic)),
                        f"{gap:.0e}",
                    )
                )
    header = (
        "Recordings",
        "Local, s",
        "Dask, s",
        "Client and scheduler, CPU s",
        "Traffic, MB",
        "Probabilities within",
    )
    return table("Training on two Dask workers", header, rows)


if __name__ == "__main__":
    run("scale", __doc__, {"training": training, "cluster": cluster})
