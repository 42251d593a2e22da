"""The command line of a benchmark that prints a Markdown table for each of its sections."""

import logging
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks.arguments import parser_for
from utterkin import UtterkinError
from utterkin.foundations.places.placement import running_on


def run(name: str, about: str | None, sections: Mapping[str, Callable[[Path], str]]) -> None:
    """Each section is given the folder of corpora."""
    parser = parser_for(name, about, sections)
    parser.add_argument("--jobs", type=int, help="cores to use (default: all)")
    arguments = parser.parse_args()
    logging.getLogger("utterkin").setLevel(logging.ERROR)
    try:
        with running_on(arguments.jobs):
            for section in arguments.only or sections:
                print(sections[section](Path(arguments.corpora).resolve()), flush=True)
    except UtterkinError as error:
        sys.exit(str(error))
