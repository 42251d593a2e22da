"""Options that several commands share, declared once as the parameters of a function."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from typer import Argument, Option

Command = TypeVar("Command", bound=Callable[..., None])


def option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, show_default=False)


Data = Annotated[
    str, Argument(metavar="DATA", help="A folder with a subfolder per class, or a manifest.")
]
Audio = Annotated[list[str], Argument(metavar="AUDIO", help="Files, folders or manifests.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that train wrote.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Channel = Annotated[int | None, option("N", "Take this channel, from 1. Default: mix them.")]
Regress = Annotated[bool, Option("--regress", help="The label is a number.")]
Jobs = Annotated[int | None, option("N", "Cores to use. Default: all.")]
FalseAccept = Annotated[
    float | None,
    option("RATE", "The share of strangers' recordings to accept. Default: as trained."),
]


def reading(
    label: Annotated[str | None, option("COL", "The column to learn. Default: label.")] = None,
    group: Annotated[
        str | None,
        option("COL", "Values never on both sides of a split, or none. Default: speaker."),
    ] = None,
    names: Annotated[
        str | None,
        option(
            "PATTERN", "Labels from file names: a preset such as emodb, or '{speaker}_{label}_*'."
        ),
    ] = None,
    tier: Annotated[
        str | None, option("NAME", "Labels from this tier of the TextGrid beside each recording.")
    ] = None,
    channel: Channel = None,
) -> None: ...


def learning(
    task: Annotated[
        Literal["classes", "speakers"] | None,
        Option(help="Speakers get EER and 'unknown'. Default: speakers if the label is speaker."),
    ] = None,
    regress: Regress = False,
    encoder: Annotated[
        str | None,
        option("NAME", "Add a pretrained encoder, such as openai/whisper-base, or a folder."),
    ] = None,
    normalize_by: Annotated[
        str | None, option("COL", "Normalise per speaker, named in COL.")
    ] = None,
    background: Annotated[
        str | None, option("DATA", "Other people's voices, to set the threshold for strangers.")
    ] = None,
    false_accept: Annotated[
        float | None, option("RATE", "The share of strangers' recordings to accept. Default: 0.05.")
    ] = None,
    seed: Annotated[int, option("N", "The same seed gives the same result. Default: 0.")] = 0,
    cache: Annotated[bool, Option(help="Keep features on disk between runs.")] = True,
) -> None: ...


def one_recipe(
    recipe: Annotated[
        str, option("NAME", "auto (the default), a paper's system, or FILE.toml.")
    ] = "auto",
    components: Annotated[
        int | None, option("Q", "The vocabulary's size, for the paper's recipes.")
    ] = None,
    levels: Annotated[
        int | None, option("J", "The pyramid's levels, for the paper's recipes.")
    ] = None,
) -> None: ...


def _folds(text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() else text and text.lower()


def splitting(
    folds: Annotated[
        str | None,
        Option(metavar="N|all", help="Grouped folds, or leave one group out. Default: 5."),
    ] = None,
    fold_column: Annotated[str | None, option("COL", "Take the folds from this column.")] = None,
    test: Annotated[str | None, option("DATA", "Train on all the data and test on this.")] = None,
) -> None: ...


def split_options(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"folds": _folds(options["folds"])}


def running(
    jobs: Jobs = None,
    device: Annotated[
        str | None, option("NAME", "cuda, to compute on a GPU. Default: cpu.")
    ] = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Compute on this Dask cluster.")] = None,
) -> None: ...


def taking(*groups: Callable[..., None]) -> Callable[[Command], Command]:
    """Give a command, through its `**options`, the parameters of each group."""

    def extend(command: Command) -> Command:
        functions: list[Callable[..., None]] = [command, *groups]
        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for function in functions
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind != parameter.VAR_KEYWORD
        ]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return extend
