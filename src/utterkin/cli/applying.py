"""The commands that use a trained model."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import utterkin
from utterkin.cli import display
from utterkin.cli import options as shared
from utterkin.cli.explanations import explained_predictions
from utterkin.cli.options import Audio, Json, ModelFile, option, taking
from utterkin.cli.output import emit, write_predictions
from utterkin.cli.overwriting import check_outputs

ClosedSet = Annotated[bool, Option("--closed-set", help="Name someone, even for a stranger.")]


@taking(shared.running)
def predict(
    model: ModelFile,
    audio: Audio,
    output: Annotated[
        Path | None, option("FILE", "Write the answers as CSV or .json.", "--output", "-o")
    ] = None,
    channel: shared.Channel = None,
    normalize_by: Annotated[
        str | None, option("COL", "The manifest's speaker column, or none. Default: as trained.")
    ] = None,
    false_accept: shared.FalseAccept = None,
    closed_set: ClosedSet = False,
    explain: Annotated[
        bool, Option("--explain", help="Show the views, seconds and examples behind each answer.")
    ] = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Label recordings with a model."""
    check_outputs([output], [model, *audio])
    loaded = utterkin.load(model)
    found = loaded.predict(
        audio,
        channel=channel,
        normalize_by=normalize_by,
        false_accept=false_accept,
        closed_set=closed_set,
        explain=explain,
        **options,
    )
    entries = [prediction.to_dict() for prediction in found]
    if output:
        write_predictions(output, entries, loaded.classes)
    emit(json, entries, explained_predictions if explain else display.predictions, found, output)
    raise Exit(any(prediction.status == "error" for prediction in found))


def info(model: ModelFile, json: Json = False) -> None:
    """Show what a model knows and how it was made."""
    loaded = utterkin.load(model)
    emit(json, loaded.info(), display.model, loaded, model)
