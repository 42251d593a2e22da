"""Where a command's result goes: JSON or text on stdout, or a CSV file."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVarTuple

from utterkin.foundations.files import write_text
from utterkin.foundations.text import as_csv

Subject = TypeVarTuple("Subject")


def emit(
    as_json: bool, document: Any, show: Callable[[*Subject], None], *subject: *Subject
) -> None:
    """Print `document` as JSON, or have `show` put the subject in words."""
    if as_json:
        print(_as_json(document))
    else:
        show(*subject)


def write_predictions(path: Path, entries: list[dict[str, Any]], classes: Sequence[str]) -> None:
    from utterkin.tasks.prediction import flattened

    as_json = path.suffix.lower() == ".json"
    write_text(path, _as_json(entries) if as_json else as_csv(flattened(entries, classes)))


def _as_json(document: Any) -> str:
    return json.dumps(document, indent=2, allow_nan=False)
