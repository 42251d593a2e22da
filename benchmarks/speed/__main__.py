"""Time utterkin beside its peers, and print the ratios as a Markdown table."""

import multiprocessing
import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.arguments import parser_for
from benchmarks.markdown import table
from benchmarks.speed.measuring import HEADER, Setup, measure_stage, settle

# Each names a module with a function `measure(setup)`.
STAGES = ("pipeline", "em", "gram", "mfcc", "default", "encoder", "startup", "cores")


def main() -> None:
    stages, setup = _arguments()
    settle()
    rows, failed = [], []
    for stage in stages:
        print(f"Measuring {stage}", file=sys.stderr)
        # Apart, so that one library's idle threads and memory do not weigh on the next.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            try:
                rows += process.submit(measure_stage, stage, setup).result()
            except Exception as error:  # one broken peer must not cost the other stages' results
                failed.append(f"{stage} failed: {error!r}")
    title = "Speed, as a trial on little data" if setup.trial else "Speed"
    print(table(title, HEADER, (row.cells() for row in rows)))
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores of {_processor()}, Python {platform.python_version()}.")
    failed += [f"{row.work} disagrees with {row.peer}" for row in rows if not row.check.holds]
    sys.exit("\n".join(failed) or None)


def _arguments() -> tuple[list[str], Setup]:
    parser = parser_for("speed", __doc__, STAGES)
    parser.add_argument(
        "--baseline",
        type=Path,
        default=Path(__file__).with_name("stock_pipeline.py"),
        help="a script for the pipeline stage, with the arguments and output of stock_pipeline.py",
    )
    parser.add_argument("--trial", action="store_true", help="little data, to see that it runs")
    given = parser.parse_args()
    if not Path(given.corpora, "emodb").is_dir():
        parser.error("give the folder that holds emodb, or set UTTERKIN_CORPORA")
    setup = Setup(Path(given.corpora).resolve(), given.baseline.resolve(), given.trial)
    return given.only or list(STAGES), setup


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


if __name__ == "__main__":
    main()
