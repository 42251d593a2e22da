"""A corpus: recordings, what is known of each, and which of that is the label and the group."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.foundations.errors import DataError, UsageError
from utterkin.foundations.wording import counted, some
from utterkin.input.corpora import defaults
from utterkin.input.corpora.folders import SUBFOLDER, has_audio_suffix, read_folder
from utterkin.input.corpora.listing import Listing
from utterkin.input.corpora.manifests import read_manifest, read_rows
from utterkin.input.corpora.names import naming, suited_preset, with_name_columns
from utterkin.input.sheets import roles
from utterkin.input.sheets.cells import Numbers, column_key, tidy, unify

UNKNOWN_GROUP = "(not given)"
_MISSING_MARKERS = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "#REF!", "?", "-"}


@dataclass(frozen=True)
class Corpus(Listing):
    """Column names are in lower case, and every cell is text."""

    label_column: str | None = None
    group_column: str | None = None

    @property
    def labels(self) -> tuple[str, ...] | None:
        return None if self.label_column is None else self.columns[self.label_column]

    @property
    def groups(self) -> tuple[str, ...] | None:
        return None if self.group_column is None else self.columns[self.group_column]

    def column(self, name: str) -> tuple[str, ...]:
        """A column by its name in any case or spacing."""
        return self.columns[roles.named(self.columns, name)]

    def numbers(self) -> Floats:
        """The labels as float64, for regression."""
        if self.labels is None:
            raise DataError("The recordings have no labels.")
        reader = Numbers(self.labels)
        values, faults = [], []
        for recording, cell in zip(self.recordings, self.labels, strict=True):
            try:
                values.append(reader.number(cell))
            except ValueError as error:
                faults.append(f"{recording.title}: {error}")
        if faults:
            raise DataError(
                f"Regression needs numbers in {self.label_column}. {some(faults, 5, '; ')}."
            )
        return np.array(values)


def read_corpus(
    data: Any,
    *,
    label: str | None = None,
    group: str | None = None,
    names: str | None = None,
    tier: str | None = None,
    channel: int | None = None,
    labelled: bool = True,
    regress: bool = False,
) -> Corpus:
    """The corpus in a folder, a manifest, a list of dict rows, a data frame or a `Corpus`.

    `names` is a preset or pattern that takes columns from file names, and `tier` a TextGrid tier
    that cuts each file into labelled rows. `group="none"` turns grouping off. With
    `labelled=False` no label is looked for, and no row is left out for lacking one.
    No audio is read.
    """
    if isinstance(data, Corpus) and data.label_column and label is None:
        label = data.label_column
        group = group or data.group_column or "none"
    listing, implied_label = _gather(data, label, names, tier, labelled)
    corpus = Corpus(listing.recordings, listing.columns, notes=listing.notes).with_channel(channel)
    if label := label or (implied_label if labelled else None):
        corpus = _with_label(corpus, roles.named(corpus.columns, label), labelled, regress)
    elif labelled:
        corpus = _with_label(corpus, defaults.default_label(corpus, regress), labelled, regress)
    return _with_group(corpus, group, regress)


def _gather(
    data: Any, label: str | None, names: str | None, tier: str | None, labelled: bool
) -> tuple[Listing, str | None]:
    """All rows and columns, and the label that the way of giving them implies."""
    rule = naming(names) if names is not None else None
    listing = _list(data)
    is_folder = isinstance(data, str | os.PathLike) and Path(data).is_dir()
    implied = rule.label if rule else None
    if names is not None:
        listing = with_name_columns(listing, names)
    if is_folder and (rule or tier):
        if not _subfolders_add_something(listing):
            listing = _without(listing, SUBFOLDER)
    elif is_folder:
        subfolders = listing.columns[SUBFOLDER]
        listing = _without(listing, SUBFOLDER)
        if any(subfolders):
            # The only column there is takes whatever name the user has for it.
            listing = listing.with_columns({tidy(label or "label").lower(): subfolders})
        elif labelled:
            raise _no_classes(Path(data), listing)
    if tier is not None:
        from utterkin.input.corpora.textgrids import with_intervals

        implied = roles.find(listing.columns, [column_key(tier)]) or tidy(tier).lower()
        listing = with_intervals(listing, tier, implied)
    return listing, implied


def _list(data: Any) -> Listing:
    if isinstance(data, Listing):
        return data
    if isinstance(data, str | os.PathLike):
        path = Path(data)
        if data and os.path.isdir(path):  # noqa: PTH112  # Path.is_dir raises on overlong names.
            return read_folder(path)
        if not data or not os.path.lexists(path):
            raise DataError(f"There is no folder or manifest called {os.fspath(data)!r}.")
        if has_audio_suffix(path.name):
            raise DataError(f"{path} is one recording. Give a folder of them, or a manifest.")
        return read_manifest(path)
    if hasattr(data, "columns") or (isinstance(data, Iterable) and not isinstance(data, Mapping)):
        return read_rows(data)
    raise UsageError(
        "The data must be a folder, a manifest, a list of dict rows or a data frame, "
        f"not {type(data).__name__}."
    )


def _without(listing: Listing, column: str) -> Listing:
    return replace(listing, columns={k: v for k, v in listing.columns.items() if k != column})


def _subfolders_add_something(listing: Listing) -> bool:
    """False when they only repeat a column from the file names, as a folder per speaker does."""
    folders = listing.columns[SUBFOLDER]
    count = len(set(folders))
    return count > 1 and not any(
        name != SUBFOLDER and len(set(cells)) == len(set(zip(cells, folders, strict=True))) == count
        for name, cells in listing.columns.items()
    )


def _no_classes(folder: Path, listing: Listing) -> DataError:
    names = suited_preset(listing) or "'{speaker}_{label}_*'"
    return DataError(
        f"{folder} has {counted(len(listing), 'recording')} but no subfolders to label them. Put "
        f"each class in a subfolder, give a manifest, or read the file names: --names {names}."
    )


def _with_label(corpus: Corpus, column: str, required: bool, regress: bool) -> Corpus:
    corpus = replace(corpus if regress else _unified(corpus, column), label_column=column)
    cells = corpus.columns[column]
    if required and not all(cells):
        if not any(cells):
            raise DataError(f"The label column, {column}, is empty.")
        blank = [r.title for r, cell in zip(corpus.recordings, cells, strict=True) if not cell]
        corpus = corpus.select([row for row, cell in enumerate(cells) if cell]).noting(
            f"Left out {counted(len(blank), 'recording')} with no {column}: {some(blank)}."
        )
    if regress and required:
        corpus.numbers()
    elif markers := sorted(set(cells) & _MISSING_MARKERS):
        corpus = corpus.noting(
            f"{some(markers)} in {column} is read as a class. If it means none, empty the cells."
        )
    return corpus


def _with_group(corpus: Corpus, group: str | None, regress: bool) -> Corpus:
    label = corpus.label_column
    if group is None:
        group = defaults.default_group(corpus, label, regress)
        if label and (note := defaults.ungrouped_note(corpus, label, group)):
            preset = None if roles.find(corpus.columns, roles.SPEAKER) else suited_preset(corpus)
            corpus = corpus.noting(note + (f" These fit --names {preset}." if preset else ""))
    if group is None or column_key(group) == "none":
        return corpus
    if column_key(group) == column_key(roles.SOURCE_FILE):
        corpus = corpus.with_columns({roles.SOURCE_FILE: defaults.source_files(corpus)})
    column = roles.named(corpus.columns, group)
    if column == label:
        raise UsageError(
            f"{column} cannot be both the label and the group: no class would be in both "
            "training and testing. Group by another column, or by none."
        )
    if column != roles.SOURCE_FILE and column_key(column) not in roles.PATH:
        corpus = _unified(corpus, column)
    cells = corpus.columns[column]
    if blank := cells.count(""):
        corpus = corpus.with_columns({column: [cell or UNKNOWN_GROUP for cell in cells]}).noting(
            f"No {column} is given for {counted(blank, 'recording')}; those count as one {column}."
        )
    return replace(corpus, group_column=column)


def _unified(corpus: Corpus, column: str) -> Corpus:
    cells, merged = unify(corpus.columns[column])
    if merged:
        changes = (f"{some(map(repr, rest))} as {kept!r}" for kept, *rest in merged)
        corpus = corpus.noting(
            f"Some values of {column} differ only in case or spacing, and were read as one: "
            f"{some(changes, 10, '; ')}."
        )
    return corpus.with_columns({column: cells})
