"""Which column is the label and which the group, when the user does not say."""

from collections import defaultdict
from collections.abc import Sequence

from utterkin.foundations.errors import DataError
from utterkin.foundations.wording import some
from utterkin.input.corpora.listing import Listing
from utterkin.input.sheets import roles
from utterkin.input.sheets.cells import Numbers, column_key, spelling_key


def default_label(listing: Listing, regress: bool) -> str:
    """`label`, else the only plausible column; the speaker where there is nothing else."""
    columns = listing.columns
    if label := roles.find(columns, ["label"]):
        return label
    others = [name for name in columns if column_key(name) not in roles.NEVER_LABELS]
    others = [name for name in others if any(columns[name])]
    plausible = [name for name in others if _could_be_label(columns[name], regress)]
    speakers = roles.find_all(columns, roles.SPEAKER)[:1]
    if len(choices := plausible or others or speakers) == 1:
        return choices[0]
    if choices:
        raise DataError(
            f"Several columns could be the label: {some(choices + speakers, 30)}. "
            "Choose one with --label."
        )
    raise DataError(
        f"No column looks like a label among: {some(columns, 30)}. "
        "Add one called label, or choose one with --label."
    )


def _could_be_label(cells: Sequence[str], regress: bool) -> bool:
    filled = [cell for cell in cells if cell]
    values = set(filled)
    if not regress:
        return 1 < len(values) < len(filled)
    numbers = Numbers(values)
    try:
        return len({numbers.number(value) for value in values}) > 1
    except ValueError:
        return False


def default_group(listing: Listing, label: str | None, regress: bool) -> str | None:
    """The speaker; else an occasion or `roles.SOURCE_FILE`, if every class has several."""
    columns = listing.columns
    if not (label and is_speaker(label)):
        for speaker in roles.find_all(columns, roles.SPEAKER):
            if len(set(map(spelling_key, set(columns[speaker]))) - {""}) > 1:
                return speaker
    classes = columns[label] if label and not regress else ("",) * len(listing)
    for occasion in roles.find_all(columns, roles.OCCASION):
        if occasion != label and _several_in_every_class(columns[occasion], classes):
            return occasion
    files = source_files(listing)
    if len(set(files)) < len(files) and _several_in_every_class(files, classes):
        return roles.SOURCE_FILE
    return None


def is_speaker(column: str) -> bool:
    return column_key(column) in roles.SPEAKER


def source_files(listing: Listing) -> list[str]:
    """For each row, the first name under which its file appears."""
    names: dict[object, str] = {}
    return [names.setdefault(r.file or id(r.source), r.name) for r in listing.recordings]


def _several_in_every_class(groups: Sequence[str], classes: Sequence[str]) -> bool:
    seen = defaultdict(set)
    for label, group in zip(classes, groups, strict=True):
        seen[label].add(group)
    return all(len(found - {""}) > 1 for found in seen.values())


def ungrouped_note(listing: Listing, label: str | None, group: str | None) -> str | None:
    """Why a figure from these defaults may be too good, and what would cure it."""
    if label and is_speaker(label):
        if group:
            return None
        return (
            "Not every speaker is known to have several sessions, so a microphone or a room may "
            "help to recognise them and the figure may be inflated. Give each recording's "
            "sitting in a session column."
        )
    if group and is_speaker(group):
        return None
    if any(any(listing.columns[name]) for name in roles.find_all(listing.columns, roles.SPEAKER)):
        return "All recordings are of one speaker, so the figure says nothing about other voices."
    return (
        "No speakers are known, so one voice may sit on both sides of a split and the figure may "
        "be inflated. Give them in a speaker column, with --group, or from file names, as in "
        "--names '{speaker}_*'."
    )
