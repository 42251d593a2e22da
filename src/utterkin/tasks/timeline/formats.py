"""A timeline as the text of a file for a spreadsheet, Praat, Audacity or a diarisation scorer."""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from utterkin.foundations.errors import UsageError
from utterkin.foundations.text import as_csv, printable
from utterkin.tasks.timeline.labels import Span

_SUFFIXES = {".txt": "audacity"}  # the other formats are named by their suffixes
_UNKNOWN = "[unknown]"


def format_timeline(spans: Sequence[Span], form: str, *, name: str = "audio") -> str:
    """`form` is csv, json, textgrid, audacity or rttm. RTTM gives `name` as the recording's."""
    return _WRITERS[checked_format(form)](spans, name)


def checked_format(form: str) -> str:
    if form.lower() not in _WRITERS:
        raise UsageError(f"There is no format {form!r}. Formats: {', '.join(_WRITERS)}.")
    return form.lower()


def format_of(path: str | os.PathLike[str]) -> str:
    """The format that a file's suffix implies."""
    suffix = Path(path).suffix.lower()
    form = _SUFFIXES.get(suffix, suffix[1:])
    if form not in _WRITERS:
        raise UsageError(
            f"The format of {path} is unclear. End its name in .csv, .json, .TextGrid, .txt (for"
            " Audacity) or .rttm, or give --format."
        )
    return form


def _text(span: Span) -> str:
    """On one line and free of tabs. Empty for silence."""
    return _UNKNOWN if span.status == "unknown" else printable(span.label or "")


def _csv(spans: Sequence[Span], name: str) -> str:
    return as_csv(span.to_dict() for span in spans)


def _json(spans: Sequence[Span], name: str) -> str:
    return json.dumps([span.to_dict() for span in spans], indent=2) + "\n"


def _textgrid(spans: Sequence[Span], name: str) -> str:
    """Praat's long text form, with one interval tier."""
    start, end = (spans[0].start, spans[-1].end) if spans else (0.0, 0.0)
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        f"xmin = {start:.7f}",
        f"xmax = {end:.7f}",
        "tiers? <exists>",
        "size = 1",
        "item []:",
        "    item [1]:",
        '        class = "IntervalTier"',
        '        name = "label"',
        f"        xmin = {start:.7f}",
        f"        xmax = {end:.7f}",
        f"        intervals: size = {len(spans)}",
    ]
    for number, span in enumerate(spans, 1):
        quoted = _text(span).replace('"', '""')
        lines += [
            f"        intervals [{number}]:",
            f"            xmin = {span.start:.7f}",
            f"            xmax = {span.end:.7f}",
            f'            text = "{quoted}"',
        ]
    return "\n".join(lines) + "\n"


def _audacity(spans: Sequence[Span], name: str) -> str:
    heard = (span for span in spans if span.status != "silent")
    return "".join(f"{span.start:.6f}\t{span.end:.6f}\t{_text(span)}\n" for span in heard)


def _rttm(spans: Sequence[Span], name: str) -> str:
    """NIST's ten fields. Rounding the ends, and not the length, keeps turns from overlapping."""
    return "".join(
        f"SPEAKER {_word(printable(name))} 1 {span.start:.3f}"
        f" {round(span.end, 3) - round(span.start, 3):.3f}"
        f" <NA> <NA> {_word(_text(span))} <NA> <NA>\n"
        for span in spans
        if span.status != "silent"
    )


def _word(text: str) -> str:
    """RTTM has no quoting: spaces part its fields and ; starts a comment. Readers act on \" too."""
    return re.sub(r'[\s;"]', "_", text) or "_"


_WRITERS: dict[str, Callable[[Sequence[Span], str], str]] = {
    "csv": _csv,
    "json": _json,
    "textgrid": _textgrid,
    "audacity": _audacity,
    "rttm": _rttm,
}
