"""Reproduce Tables I and II of Gupta, Dileep and Thenkanidiyoor (2016), as Markdown."""

import argparse
import os
import sys
from pathlib import Path

from utterkin import UtterkinError
from utterkin.foundations.placement import running_on

from . import gap, order, tables
from .splits import Splits

SECTIONS = {
    "systems": tables.systems,
    "grid": tables.grid,
    "order": order.controls,
    "gap": gap.variations,
    "per-class": gap.per_class_forms,
    "best-of-grid": gap.best_of_grid,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    parser.add_argument(
        "corpora",
        nargs="?",
        default=os.environ.get("UTTERKIN_CORPORA"),
        help="the folder that holds emodb, voices122 and digits (default: $UTTERKIN_CORPORA)",
    )
    parser.add_argument("--only", action="append", choices=SECTIONS, help="may be repeated")
    parser.add_argument("--jobs", type=int, help="cores to use (default: all)")
    arguments = parser.parse_args()
    if not arguments.corpora:
        parser.error("give the folder of corpora, or set UTTERKIN_CORPORA")
    splits = Splits.under(Path(arguments.corpora))
    try:
        with running_on(arguments.jobs):
            for name in arguments.only or SECTIONS:
                print(SECTIONS[name](splits), flush=True)
    except UtterkinError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
