"""The commands that build an index and search it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Exit, Option

import utterkin
from utterkin.cli import options as shared
from utterkin.cli.options import Audio, Json, option, taking
from utterkin.cli.output import emit
from utterkin.cli.overwriting import check_outputs
from utterkin.cli.screen import say, table
from utterkin.foundations.errors import UsageError

if TYPE_CHECKING:
    from utterkin.tasks.search.index import Indexing
    from utterkin.tasks.search.ranking import Found


def _similarity(
    model: Annotated[
        Path | None, option("MODEL", "Similar means similar in what this model learned.", "--model")
    ] = None,
    recipe: Annotated[
        str | None, option("NAME", "The views to compare by. Default: search, made for voices.")
    ] = None,
    encoder: Annotated[str | None, option("NAME", "Add a pretrained encoder's views.")] = None,
    seed: Annotated[int, option("N", "The same seed gives the same index. Default: 0.")] = 0,
) -> None: ...


@taking(_similarity, shared.running)
def index(
    data: Annotated[list[str], Argument(metavar="DATA", help="Files, folders or manifests.")],
    output: Annotated[Path, option("INDEX", "The index to make or change.", "--output", "-o")],
    remove: Annotated[bool, Option("--remove", help="Take DATA out of the index.")] = False,
    channel: shared.Channel = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Make recordings searchable, or add them to an index. No labels are needed."""
    from utterkin.tasks.search.index import index_with_changes

    check_outputs([output], [*data, options["model"], options["recipe"]], saving="an index")
    if not remove:
        settings = cast("Indexing", options | {"channel": channel})
        opened, changes = index_with_changes(data, output, settings)
    elif options["model"] or options["recipe"] or options["encoder"]:
        raise UsageError("--remove takes no --model, --recipe or --encoder.")
    else:
        opened = utterkin.open_index(output)
        changes = opened.remove(data, channel=channel)
    facts = {"recordings": len(opened), "similarity": opened.similarity, **changes.to_dict()}
    emit(json, facts, _show_changes, facts, output)
    raise Exit(remove and not changes.removed)


@taking(shared.running)
def search(
    index: Annotated[Path, Argument(metavar="INDEX", help="A file that index wrote.")],
    audio: Audio,
    k: Annotated[int, option("N", "Matches for each query. Default: 10.", "-k")] = 10,
    exact: Annotated[
        bool, Option("--exact", help="Compare with every recording, not a shortlist.")
    ] = False,
    channel: shared.Channel = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Find the indexed recordings most like each example."""
    found = utterkin.open_index(index).search(audio, k, channel=channel, exact=exact, **options)
    emit(json, [each.to_dict() for each in found], _show_matches, found)
    raise Exit(any(each.status == "error" for each in found))


def _show_changes(facts: dict[str, Any], path: Path) -> None:
    counts = {key: facts[key] for key in ("added", "updated", "unchanged", "removed")}
    counts["skipped"] = len(facts["skipped"])
    told = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    say(f"{path}: {told}. It holds {facts['recordings']}, compared by the {facts['similarity']}.")


def _show_matches(found: list["Found"]) -> None:
    for number, each in enumerate(found):
        if number:
            say()
        if each.status != "ok":
            table((), [(each.path, f"[{each.status}]", each.reason)], "<")
            continue
        table((), [(each.path, "" if each.matches else "(the index is empty)")], "<")
        rows = (
            ("", f"{m.score:.3f}", f"{m.start:.1f} to {m.end:.1f} s", m.path) for m in each.matches
        )
        table((), rows, "<>><")
