"""The arguments that the benchmarks share."""

import argparse
import os
from collections.abc import Iterable


def parser_for(name: str, about: str | None, parts: Iterable[str]) -> argparse.ArgumentParser:
    """For the folder of corpora, and a choice among the benchmark's `parts`."""
    parser = argparse.ArgumentParser(f"python -m benchmarks.{name}", description=about)
    known = os.environ.get("UTTERKIN_CORPORA")
    parser.add_argument(
        "corpora",
        nargs="?" if known else None,
        default=known,
        help="the folder of corpora (default: $UTTERKIN_CORPORA)",
    )
    parser.add_argument("--only", action="append", choices=list(parts), help="may be repeated")
    return parser
