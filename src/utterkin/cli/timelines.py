"""The command that labels a long recording."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import utterkin
from utterkin.cli import options as shared
from utterkin.cli.applying import ClosedSet
from utterkin.cli.options import Json, ModelFile, option, taking
from utterkin.cli.output import emit
from utterkin.cli.overwriting import check_outputs
from utterkin.cli.screen import percent, say, table
from utterkin.foundations.errors import UsageError
from utterkin.foundations.files import backed_up, write_text
from utterkin.foundations.progress import log
from utterkin.foundations.wording import counted

if TYPE_CHECKING:
    from utterkin import Span


@taking(shared.running)
def timeline(
    model: ModelFile,
    audio: Annotated[str, Argument(metavar="AUDIO", help="One recording, of any length.")],
    output: Annotated[
        Path | None, option("FILE", "Write the spans here.", "--output", "-o")
    ] = None,
    form: Annotated[
        str | None,
        option("NAME", "csv, json, textgrid, audacity or rttm. Default: by suffix.", "--format"),
    ] = None,
    channel: shared.Channel = None,
    false_accept: shared.FalseAccept = None,
    closed_set: ClosedSet = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Label a long recording span by span, with silence and strangers marked."""
    from utterkin.tasks.timeline.formats import checked_format, format_of, format_timeline

    check_outputs([output], [model, audio], saving="a timeline")
    form = checked_format(form) if form else format_of(output) if output else None
    if json and not output and form not in (None, "json"):
        raise UsageError(f"--json and --format {form} cannot both be printed. Add -o FILE.")
    spans = utterkin.load(model).timeline(
        audio, channel=channel, false_accept=false_accept, closed_set=closed_set, **options
    )
    text = format_timeline(spans, form, name=Path(audio).stem) if form else ""
    if output:
        # Nothing tells our own timeline from one that was corrected, or made in Audacity.
        if backup := backed_up(output, text):
            log.warning(f"The earlier {output.name} differs, and is kept as {backup}.")
        write_text(output, text)
    if form and not output:
        sys.stdout.buffer.write(text.encode())  # Windows would redirect it in a code page.
    else:
        emit(json, [span.to_dict() for span in spans], _show, spans, output)


def _show(spans: list["Span"], written_to: Path | None) -> None:
    if not written_to:
        rows = ((_clock(span.start), _clock(span.end), _name(span)) for span in spans)
        table(("Start", "End", "Label"), rows, ">><")
        return
    say(f"Wrote {written_to}: {counted(len(spans), 'span')}.")
    centiseconds: Counter[str] = Counter()
    for span in spans:
        name = _name(span) if span.value is None else "with a value"
        centiseconds[name] += round(100 * (span.end - span.start))
    totals = centiseconds.most_common()
    table((), ((n, _clock(t / 100), percent(t / centiseconds.total())) for n, t in totals), "<>")


def _name(span: "Span") -> str:
    return f"[{span.status}]" if span.label is None else span.label


def _clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(100 * seconds), 6000)
    return f"{minutes // 60}:{minutes % 60:02}:{hundredths / 100:05.2f}"
