"""What is in a corpus, and what in it would spoil a model or flatter its score."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any, TypeVar

from utterkin.foundations.errors import DataError, RecordingError, SilenceError
from utterkin.foundations.places.placement import running_on
from utterkin.foundations.wording import counted, some
from utterkin.input.corpora.corpus import Corpus, read_corpus
from utterkin.input.health import shortcuts
from utterkin.input.health.duplicates import duplicate_sets
from utterkin.input.health.inspection import Frames, Inspection, Sound, inspect
from utterkin.input.sheets.cells import spelling_key

_CLIPPED_SHARE = 0.01
_SHORT_S = 0.2
_FAINT_PEAK = 10 ** (-70 / 20)

Value = TypeVar("Value", str, int)


@dataclass(frozen=True)
class Unreadable:
    path: str
    reason: str


@dataclass(frozen=True)
class Durations:
    """In seconds."""

    total: float
    shortest: float
    median: float
    longest: float


@dataclass(frozen=True)
class Findings:
    """Counts are of the usable recordings, which are neither `unreadable` nor `silent`.

    `problems` tells everything that is wrong in sentences, the `shortcuts` included, and is empty
    for a clean corpus. `notes` tells how the data was read.
    """

    recordings: int
    usable: int
    label_column: str | None
    group_column: str | None
    classes: Mapping[str, int]
    groups: Mapping[str, int]
    groups_per_class: Mapping[str, int]
    durations: Durations | None
    rates: Mapping[int, int]
    channels: Mapping[int, int]
    unreadable: tuple[Unreadable, ...]
    silent: tuple[str, ...]
    faint: tuple[str, ...]
    clipped: tuple[str, ...]
    short: tuple[str, ...]
    duplicates: tuple[tuple[str, ...], ...]
    shortcuts: tuple[str, ...]
    problems: tuple[str, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def check(
    data: Any,
    *,
    label: str | None = None,
    group: str | None = None,
    names: str | None = None,
    tier: str | None = None,
    channel: int | None = None,
    regress: bool = False,
    jobs: int | None = None,
) -> Findings:
    """Read every recording of `data`, given as for `evaluate`, and report what is wrong."""
    corpus = _read(
        data, label=label, group=group, names=names, tier=tier, channel=channel, regress=regress
    )
    with running_on(jobs):
        found = inspect(corpus.recordings)
        same = _duplicates(corpus, found)
    titles = [recording.title for recording in corpus.recordings]
    failed = [(titles[row], f) for row, f in enumerate(found) if isinstance(f, RecordingError)]
    sounds = {row: sound for row, sound in enumerate(found) if isinstance(sound, Sound)}
    usable = corpus.select([r for r, f in enumerate(found) if not isinstance(f, RecordingError)])
    labels = () if regress else usable.labels or ()
    seconds = [sound.seconds for sound in sounds.values()]

    unreadable = [Unreadable(t, str(e)) for t, e in failed if not isinstance(e, SilenceError)]
    silent = tuple(title for title, error in failed if isinstance(error, SilenceError))
    faint = tuple(titles[row] for row, s in sounds.items() if s.peak < _FAINT_PEAK)
    clipped = tuple(titles[row] for row, s in sounds.items() if s.clipped > _CLIPPED_SHARE)
    short = tuple(titles[row] for row, s in sounds.items() if s.seconds < _SHORT_S)
    giveaways = tuple(_shortcuts(usable, corpus, sounds)) if len(set(labels)) > 1 else ()
    problems = (
        *_listed("Cannot be read", [f"{each.path}: {each.reason}" for each in unreadable], "; "),
        *_listed("Silent", silent),
        *_listed("Next to silent, never above -70 dB", faint),
        *_listed(f"Clipped in over {_CLIPPED_SHARE:.0%} of the samples", clipped),
        *_listed(f"Shorter than {_SHORT_S} s", short),
        *_mixed_kinds(found),
        *_duplicate_problems(corpus, same),
        *(_class_problems(corpus.labels, labels) if corpus.labels and not regress else ()),
        *giveaways,
    )
    pairs = set(zip(labels, usable.groups, strict=True)) if labels and usable.groups else set()
    return Findings(
        recordings=len(corpus),
        usable=len(usable),
        label_column=corpus.label_column,
        group_column=corpus.group_column,
        classes=_counts(labels),
        groups=_counts(usable.groups or ()),
        groups_per_class=_counts(name for name, _ in pairs),
        durations=(
            Durations(sum(seconds), min(seconds), median(seconds), max(seconds))
            if seconds
            else None
        ),
        rates=_counts(sound.rate for sound in sounds.values()),
        channels=_counts(sound.channels for sound in sounds.values()),
        unreadable=tuple(unreadable),
        silent=silent,
        faint=faint,
        clipped=clipped,
        short=short,
        duplicates=tuple(tuple(titles[row] for row in rows) for rows in same),
        shortcuts=giveaways,
        problems=problems,
        notes=corpus.notes,
    )


def _read(data: Any, **options: Any) -> Corpus:
    """The audio is worth checking even when no label can be chosen for it."""
    data = list(data) if isinstance(data, Iterator) else data
    try:
        return read_corpus(data, **options)
    except DataError as error:
        if options["label"]:
            raise
        corpus = read_corpus(data, labelled=False, **options)
        return corpus.noting(f"Classes were not checked. {error}")


def _counts(values: Iterable[Value]) -> dict[Value, int]:
    return dict(sorted(Counter(values).items()))


def _listed(fault: str, items: Sequence[str], separator: str = ", ") -> Iterator[str]:
    if items:
        yield f"{fault} ({counted(len(items), 'recording')}): {some(items, 5, separator)}."


def _duplicates(corpus: Corpus, found: Sequence[Inspection]) -> list[list[int]]:
    readable = [(row, f) for row, f in enumerate(found) if not isinstance(f, RecordingError)]
    sets = duplicate_sets(
        [corpus.recordings[row] for row, _ in readable],
        [f.fingerprint if isinstance(f, Sound) else None for _, f in readable],
        [f.content for _, f in readable],
    )
    return [[readable[position][0] for position in positions] for positions in sets]


def _duplicate_problems(corpus: Corpus, sets: Sequence[Sequence[int]]) -> Iterator[str]:
    told = []
    for rows in sets:
        differing = [
            f"{column} differs"
            for column in (corpus.label_column, corpus.group_column)
            if column and len({corpus.columns[column][row] for row in rows}) > 1
        ]
        files = some((corpus.recordings[row].title for row in rows), 4, " = ")
        told.append(f"{files} ({', '.join(differing)})" if differing else files)
    if told:
        yield (
            f"The same sound appears more than once ({counted(len(told), 'set')}): "
            f"{some(told, 5, '; ')}. Keep one of each, or a test may be of what was trained on."
        )


def _mixed_kinds(found: Sequence[Inspection]) -> Iterator[str]:
    kinds = Counter(
        f"frames of {counted(f.features, 'feature')}" if isinstance(f, Frames) else "audio"
        for f in found
        if not isinstance(f, RecordingError)
    )
    if len(kinds) > 1:
        listing = some(f"{kind} ({count})" for kind, count in kinds.most_common())
        yield f"One model takes one kind of input, but there are: {listing}."


def _class_problems(listed: Sequence[str], usable: Sequence[str]) -> Iterator[str]:
    counts = _counts(usable)
    if lost := sorted(set(listed) - set(counts)):
        yield f"No usable recording is left in these classes: {some(lost, 10)}."
    if len(counts) == 1:
        yield f"There is only one class, {usable[0]}, so there is nothing to tell apart."
    if single := [name for name, count in counts.items() if count == 1]:
        yield f"These classes have one recording, too few to train and test: {some(single, 10)}."
    alike: dict[str, list[str]] = {}
    for name in counts:
        plain = re.sub(r"(?<=\d)[.,]0+$|[.,;]$|^0+(?=\d)|(?<=\D)[_-](?=\D)", "", spelling_key(name))
        alike.setdefault(plain, []).append(name)
    if twins := [" and ".join(map(repr, names)) for names in alike.values() if names[1:]]:
        yield f"These labels look alike but count as different classes: {some(twins, 5, '; ')}."


def _shortcuts(usable: Corpus, corpus: Corpus, sounds: Mapping[int, Sound]) -> Iterator[str]:
    assert usable.labels and corpus.labels
    if usable.groups and usable.group_column:
        yield from shortcuts.lone_groups(usable.labels, usable.groups, usable.group_column)
    if not sounds:
        return
    heard = corpus.select(list(sounds))
    labels = heard.labels or ()
    traits = {
        "sample rate": [f"at {sound.rate:,} Hz" for sound in sounds.values()],
        "number of channels": [f"in {counted(s.channels, 'channel')}" for s in sounds.values()],
        "file type": [r.file.suffix.lower() if r.file else "" for r in heard.recordings],
    }
    for what, values in traits.items():
        yield from shortcuts.telling_traits(labels, values, what)
    yield from shortcuts.telling_durations(labels, [sound.seconds for sound in sounds.values()])
