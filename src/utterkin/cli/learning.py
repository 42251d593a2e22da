"""The commands that read labelled recordings."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import utterkin
from utterkin.cli import display
from utterkin.cli import options as shared
from utterkin.cli.options import Data, Json, option, split_options, taking
from utterkin.cli.output import emit, write_predictions
from utterkin.cli.overwriting import check_outputs
from utterkin.foundations.errors import UsageError

Report = Annotated[Path | None, option("HTML", "Write a page of figures and mistakes here.")]
EmbedAudio = Annotated[
    bool, Option("--embed-audio", help="Put the mistakes' sound in the report, not links to it.")
]


def demo() -> None:
    """Evaluate, train and predict on a small synthetic corpus, offline."""
    from utterkin.cli.demo import run_demo

    run_demo()


@taking(shared.reading)
def check(
    data: Data,
    regress: shared.Regress = False,
    jobs: shared.Jobs = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Count a corpus, and find bad files, duplicates and shortcuts.

    The exit status is 1 if a recording cannot be read.
    """
    findings = utterkin.check(data, regress=regress, jobs=jobs, **options)
    emit(json, findings.to_dict(), display.findings, findings)
    raise Exit(bool(findings.unreadable))


@taking(shared.reading, shared.splitting, shared.one_recipe, shared.learning, shared.running)
def evaluate(
    data: Data,
    predictions: Annotated[
        Path | None, option("FILE", "Write each recording's answer as CSV or .json.")
    ] = None,
    report: Report = None,
    embed_audio: EmbedAudio = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Measure how well the recordings can be classified."""
    _check_embedding(report, embed_audio)
    check_outputs([predictions, report], _inputs(data, options))
    result = utterkin.evaluate(data, **split_options(options))
    emit(json, result.to_dict(), display.evaluation, result)
    if predictions:
        write_predictions(predictions, result.predictions(), result.classes)
    if report:
        result.write_report(report, embed_audio=embed_audio, command=_command())


@taking(shared.reading, shared.splitting, shared.learning, shared.running)
def compare(
    data: Data,
    recipes: Annotated[
        str, option("A,B,...", "Names or TOML files. Default: paper, its ten systems.")
    ] = "paper",
    components: Annotated[str | None, option("Q,Q,...", "Vocabulary sizes to try.")] = None,
    levels: Annotated[str | None, option("J,J,...", "Pyramid levels to try.")] = None,
    report: Report = None,
    embed_audio: EmbedAudio = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Rank recipes on the same folds."""
    _check_embedding(report, embed_audio)
    check_outputs([report], [*_inputs(data, options), *map(str.strip, recipes.split(","))])
    result = utterkin.compare(
        data,
        recipes,
        components=_grid("--components", components),
        levels=_grid("--levels", levels),
        **split_options(options),
    )
    emit(json, result.to_list(), display.comparison, result)
    if report:
        result.write_report(report, embed_audio=embed_audio, command=_command())


@taking(shared.reading, shared.one_recipe, shared.learning, shared.running)
def train(
    data: Data,
    output: Annotated[Path, option("MODEL", "The model file to write.", "--output", "-o")],
    json: Json = False,
    **options: Any,
) -> None:
    """Train a model on all the recordings."""
    check_outputs([output], _inputs(data, options), saving="a model")
    model = utterkin.train(data, **options)
    model.save(output)
    emit(json, model.info(), display.model, model, output)


def recipe(
    name: Annotated[
        str | None, Argument(help="A recipe's name or file. Default: list the names.")
    ] = None,
) -> None:
    """Print a recipe as TOML, to edit and pass back with --recipe."""
    from utterkin.tasks.catalogue import NAMED

    print(utterkin.find_recipe(name).to_toml().rstrip() if name else "\n".join(NAMED))


def _inputs(data: str, options: dict[str, Any]) -> list[str | None]:
    return [data, *(options.get(name) for name in ("test", "background", "recipe"))]


def _check_embedding(report: Path | None, embed_audio: bool) -> None:
    if embed_audio and not report:
        raise UsageError("--embed-audio needs a report to embed it in: add --report FILE.html.")


def _command() -> str:
    return shlex.join(["utterkin", *sys.argv[1:]])


def _grid(name: str, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(value) for value in text.split(",")]
    except ValueError:
        raise UsageError(f"{name} takes whole numbers with commas between, not {text!r}.") from None
