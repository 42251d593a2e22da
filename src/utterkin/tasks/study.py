"""A labelled corpus as the tasks see it: numbered classes and groups, and each recording's role."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, Mask
from utterkin.foundations.errors import DataError, UsageError
from utterkin.foundations.progress import log
from utterkin.foundations.wording import some
from utterkin.input.corpora.corpus import Corpus, read_corpus
from utterkin.input.corpora.defaults import is_speaker, source_files
from utterkin.input.corpora.listing import Listing
from utterkin.input.recording import Recording
from utterkin.input.sheets import roles
from utterkin.input.sheets.cells import column_key, spelling_key
from utterkin.learners.examples import NOBODY
from utterkin.tasks.options import Data, Learning, checked_rate

Task = Literal["classes", "speakers", "regression"]


@dataclass(frozen=True, eq=False)
class Study:
    """Training recordings, then those of a separate test set, then background voices."""

    corpus: Corpus  # the training recordings alone
    task: Task
    recordings: tuple[Recording, ...]
    tested: range
    classes: tuple[str, ...]
    labels: Integers
    values: Floats | None
    group_names: tuple[str, ...]  # empty text where a recording has none
    groups: Integers
    normalize_by: str | None
    speakers: Integers | None  # as numbered from that column
    notes: list[str]
    false_accept: float | None = None

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)
            log.warning(sentence)

    @property
    def own(self) -> Mask:
        """The recordings of the training corpus."""
        return np.arange(len(self.recordings)) < self.tested.start

    @property
    def test_set(self) -> Mask:
        return ~self.own & ~self.background

    @property
    def background(self) -> Mask:
        return np.arange(len(self.recordings)) >= self.tested.stop


def read_study(data: Data, options: Learning, test: Data | None = None) -> Study:
    """Read the labels, and refuse what cannot be learned before any audio is decoded."""
    regress = options.get("regress", False)

    def read(source: Data, label: str | None, group: str | None, labelled: bool = True) -> Corpus:
        names, tier, channel = options.get("names"), options.get("tier"), options.get("channel")
        return read_corpus(
            source,
            label=label,
            group=group,
            names=names,
            tier=tier,
            channel=channel,
            labelled=labelled,
            regress=regress,
        )

    corpus = read(data, options.get("label"), options.get("group"))
    task = _task(corpus, options)
    parts = [corpus] if test is None else [corpus, read(test, corpus.label_column, "none")]
    texts = _unified(label for part in parts for label in part.labels or ())
    classes = () if regress else tuple(sorted(set(texts), key=_natural_order))
    number = {name: index for index, name in enumerate(classes)}
    labels = [0 if regress else number[text] for text in texts]
    recordings = [recording for part in parts for recording in part.recordings]
    tested = range(len(corpus.recordings), len(recordings))
    groups = _across(parts, corpus.group_column)
    notes = [note for part in parts for note in part.notes]
    if (source := options.get("background")) is not None:
        voices = read(source, None, "none", labelled=False)
        known = {spelling_key(name) for name in classes}
        people = _column(voices, corpus.label_column, *roles.SPEAKER, "label")
        others = [i for i, name in enumerate(people) if spelling_key(name) not in known]
        if len(others) < len(people):
            notes.append(
                f"{len(people) - len(others)} background recordings are of people in the corpus,"
                " and were left out."
            )
        recordings += [voices.recordings[i] for i in others]
        labels += [NOBODY] * len(others)
        # Held out together, or a voice would be judged by a machine that has learned to refuse it.
        groups += [f"background {people[i]}" for i in others]
        if not all(people):
            notes.append(
                "Background recordings with no speaker count as one person. For a firmer threshold,"
                " give each person a subfolder or a speaker value."
            )
    speakers = None
    if column := options.get("normalize_by"):
        corpus.column(column)
        speakers = numbered(_across(parts, column), blank=-1)
    values = np.concatenate([part.numbers() for part in parts]) if regress else None
    study = Study(
        corpus,
        task,
        tuple(recordings),
        tested,
        classes,
        np.array(labels),
        values,
        tuple(groups),
        numbered(groups),
        column or None,
        speakers,
        [],
        checked_rate(options.get("false_accept")),
    )
    for note in notes:
        study.note(note)
    check_learnable(study, study.own)
    if task == "classes" and corpus.groups:
        counts = Counter(label for label, _ in set(zip(texts, corpus.groups, strict=False)))
        if len(set(corpus.groups)) > 1 and (alone := [c for c in classes if counts[c] == 1]):
            study.note(
                f"Only one {corpus.group_column} has {some(alone)}, so that {corpus.group_column}"
                " may be learned in its place, and its probability cannot be calibrated."
            )
    return study


def _task(corpus: Corpus, options: Learning) -> Task:
    task: Task | None = options.get("task")
    if task not in (None, "classes", "speakers"):
        raise UsageError(f"The task must be classes or speakers, not {task!r}.")
    if options.get("regress"):
        if task:
            raise UsageError("Give a task or ask for regression, not both.")
        task = "regression"
    label = corpus.label_column or ""
    task = task or ("speakers" if is_speaker(label) else "classes")
    if task != "speakers" and any(
        options.get(key) is not None for key in ("background", "false_accept")
    ):
        raise UsageError("Background voices and a false-accept rate need --task speakers.")
    column = options.get("normalize_by")
    if column and (task == "speakers" or column_key(column) == column_key(label)):
        raise UsageError(f"Normalising by {column} would remove what is to be learned.")
    return task


def check_learnable(study: Study, training: Mask, fold: str | None = None) -> None:
    """Refuse a corpus, or what is left of it without a `fold`, that holds nothing to learn."""
    where = "The corpus" if fold is None else f"Without fold {fold}, the training set"
    if study.values is not None:
        if training.sum() < 3 or np.ptp(study.values[training]) == 0:
            raise DataError(
                f"{where} needs at least 3 recordings, and labels that differ, for regression."
            )
        return
    counts = np.bincount(study.labels[training & (study.labels != NOBODY)], minlength=1)
    present = [study.classes[label] for label in np.flatnonzero(counts)]
    if len(present) < 2:
        raise DataError(
            f"{where} has only the class {some(present) or 'none'}. At least two are needed."
        )
    if study.task == "classes" and np.sum(counts > 1) < 2 and fold is None:
        raise DataError(
            f"Of the {len(present)} classes ({some(present)}), {np.sum(counts == 1)} have just one"
            " recording. At least two classes need two or more: is the label column the right one?"
        )


def _unified(labels: Iterable[str]) -> list[str]:
    """A test set's labels, spelt as the training set spells them."""
    spelling: dict[str, str] = {}
    return [spelling.setdefault(spelling_key(label), label) for label in labels]


def _natural_order(name: str) -> tuple[bool, int, str]:
    """Whole numbers by value, so that class 10 follows class 9."""
    return not name.isdecimal(), len(name.lstrip("0")) if name.isdecimal() else 0, name


def _across(parts: Sequence[Corpus], column: str | None) -> list[str]:
    """A column of the training corpus, then the same of the test corpus under any usual name."""
    if column == roles.SOURCE_FILE:
        return source_files(Listing(tuple(r for part in parts for r in part.recordings), {}))
    aliases = roles.SPEAKER if column and is_speaker(column) else ()
    return [name for part in parts for name in _column(part, column, *aliases)]


def _column(corpus: Corpus, *names: str | None) -> Sequence[str]:
    """The first of the named columns that the corpus has, or blanks."""
    column = roles.find(corpus.columns, map(column_key, filter(None, names)))
    return corpus.columns[column] if column else [""] * len(corpus.recordings)


def numbered(names: Sequence[str], blank: int | None = None) -> Integers:
    """Names spelt alike get equal numbers. Each blank gets its own, unless `blank` is given."""
    numbers: dict[str | int, int] = {}
    found = [
        numbers.setdefault(spelling_key(name) or at, len(numbers)) for at, name in enumerate(names)
    ]
    return np.array(
        [n if name or blank is None else blank for n, name in zip(found, names, strict=True)]
    )
