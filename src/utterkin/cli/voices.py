"""The commands for a model of speakers."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit

import utterkin
from utterkin.cli import options as shared
from utterkin.cli.options import Audio, Json, ModelFile, taking
from utterkin.cli.output import emit
from utterkin.cli.screen import say, table
from utterkin.foundations.errors import ModelFileError, UsageError
from utterkin.foundations.files import check_writable, locked

if TYPE_CHECKING:
    from utterkin import Model, Verification

Name = Annotated[str, Argument(metavar="NAME", help="The person.")]


@taking(shared.running)
def enroll(
    model: ModelFile,
    name: Name,
    audio: Audio,
    channel: shared.Channel = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Add a person to a model of speakers, or more recordings of one."""
    from utterkin.input.corpora.folders import has_audio_suffix

    # Path.is_file raises on overlong names.
    if os.path.isfile(name) or has_audio_suffix(name):  # noqa: PTH113
        raise UsageError(f"{name} is a file. Give the person's name before their recordings.")
    old, new = _change(model, lambda old: old.enroll(name, audio, channel=channel, **options))
    did = (
        f"Enrolled {name}"
        if len(new.classes) > len(old.classes)
        else f"Added to the recordings of {name}"
    )
    emit(json, new.info(), say, f"{did}. {model} knows {len(new.classes)} people.")


@taking(shared.running)
def forget(model: ModelFile, name: Name, json: Json = False, **options: Any) -> None:
    """Remove a person, and their stored codes, from a model of speakers."""
    _, changed = _change(model, lambda old: old.forget(name, **options))
    emit(json, changed.info(), say, f"Removed {name}. {model} knows {len(changed.classes)} people.")


@taking(shared.running)
def verify(
    model: ModelFile,
    name: Name,
    audio: Audio,
    channel: shared.Channel = None,
    false_accept: shared.FalseAccept = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Accept or reject the claim that recordings are of one person."""
    found = utterkin.load(model).verify(
        name, audio, channel=channel, false_accept=false_accept, **options
    )
    emit(json, [each.to_dict() for each in found], _verifications, found)
    raise Exit(any(each.status == "error" for each in found))


def _change(path: Path, how: Callable[["Model"], "Model"]) -> tuple["Model", "Model"]:
    check_writable(path)
    if not path.exists():
        raise ModelFileError(f"There is no model {path}.")
    with locked(path):  # or one of two changes made at once would be lost
        changed = how(old := utterkin.load(path))
        changed.save(path)
    return old, changed


def _verifications(found: list["Verification"]) -> None:
    rows = (
        (each.path, f"[{each.status}]", each.reason)
        if each.score is None
        else (
            each.path,
            "accepted" if each.accepted else "rejected",
            f"score {each.score:.2f}, threshold {each.threshold:.2f}",
        )
        for each in found
    )
    table((), rows, "<")
