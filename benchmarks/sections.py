"""The command line of a benchmark that prints a Markdown table for each of its sections."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from utterkin import UtterkinError
from utterkin.foundations.places.placement import running_on


def run(name: str, about: str | None, sections: Mapping[str, Callable[[Path], str]]) -> None:
    """Each section is given the folder of corpora."""
    parser = argparse.ArgumentParser(f"python -m benchmarks.{name}", description=about)
    parser.add_argument(
        "corpora",
        nargs="?",
        default=os.environ.get("UTTERKIN_CORPORA"),
        help="the folder of corpora (default: $UTTERKIN_CORPORA)",
    )
    parser.add_argument("--only", action="append", choices=sections, help="may be repeated")
    parser.add_argument("--jobs", type=int, help="cores to use (default: all)")
    arguments = parser.parse_args()
    if not arguments.corpora:
        parser.error("give the folder of corpora, or set UTTERKIN_CORPORA")
    logging.getLogger("utterkin").setLevel(logging.ERROR)
    try:
        with running_on(arguments.jobs):
            for section in arguments.only or sections:
                print(sections[section](Path(arguments.corpora).resolve()), flush=True)
    except UtterkinError as error:
        sys.exit(str(error))
