"""A collection of recordings that can be searched by example, added to and taken from."""

import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack

from utterkin.foundations.compute import current, in_blocks, on_this_machine
from utterkin.foundations.errors import DataError, RecordingError, UsageError
from utterkin.foundations.files import check_writable
from utterkin.foundations.progress import log, track
from utterkin.input.audio.streams import batched
from utterkin.input.corpora import manifests
from utterkin.input.corpora.corpus import Corpus
from utterkin.input.corpora.sources import recordings
from utterkin.input.digests import digest
from utterkin.input.recording import Recording
from utterkin.tasks.catalogue import RecipeLike
from utterkin.tasks.model import Model, load
from utterkin.tasks.options import AudioInput, Running, running
from utterkin.tasks.prediction import failure_status
from utterkin.tasks.preparation import Skipped
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.search.fitting import fit_space, identity, search_recipe
from utterkin.tasks.search.index_file import Contents, Entry, transaction
from utterkin.tasks.search.ranking import ASKED_AT_ONCE, Found, Match, rank
from utterkin.tasks.search.space import Windows

_BATCHES_AT_ONCE = 8  # for each core; they bound memory, and the work that a kill can lose
_WELL_FITTED_WINDOWS, _OUTGROWN = 100, 4


class Indexing(Running, total=False):
    model: Model | str | os.PathLike[str] | None
    recipe: RecipeLike | None
    encoder: str | None
    channel: int | None
    seed: int


@dataclass
class Changes:
    """Counts of recordings. One is `updated` when its file has changed since it was added."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Index:
    """Every change is on disk when its call returns. Threads and processes may share an index."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        with transaction(Path(path)) as tables:
            self._space = tables.space()
        self._contents: Contents | None = None
        self._loading = threading.Lock()

    @property
    def similarity(self) -> str:
        """The recipe or model that says what is similar."""
        return self._space.name

    def entries(self) -> list[Entry]:
        with transaction(self.path) as tables:
            return tables.entries()

    def add(
        self, audio: AudioInput, *, channel: int | None = None, **options: Unpack[Running]
    ) -> Changes:
        """Encode what is new or changed. What cannot be read is skipped, and no entry is lost."""
        changes = Changes()
        with running(options, Running):
            listed = _listed(audio, channel).recordings
            for positions in _chunks(listed, "Indexing"):
                self._add([listed[at] for at in positions], changes)
        fitted_on = self._space.fitted_on
        if changes.added and fitted_on < min(_WELL_FITTED_WINDOWS, len(self) / _OUTGROWN):
            log.warning(
                f"This index was fitted to its first {fitted_on} recordings or windows. A new index"
                " of everything in it would tell them apart better."
            )
        return changes

    def remove(self, audio: AudioInput, *, channel: int | None = None) -> Changes:
        """Drop files, all under folders, or a manifest's rows. They need not exist any more."""
        held, doomed, changes = self.entries(), set(), Changes()
        cuts: dict[str, set[Entry]] = {}
        for entry in held:
            cuts.setdefault(entry.path, set()).add(entry)
        for item in _items(audio):
            if _names_a_place(item):
                under = os.path.join(os.path.realpath(item), "")  # noqa: PTH118
                if inside := {each for each in held if each.path.startswith(under)}:
                    doomed |= inside
                    continue
                item = Recording(os.fspath(item), Path(item).absolute())
            for recording in recordings(item, channel=channel).recordings:
                entry = _entry(recording, None if recording.file else _digest(recording))
                own = cuts.get(recording.name if recording.name in cuts else entry.path, set())
                if chosen := own if recording.is_whole else own & {entry}:
                    doomed |= chosen
                else:
                    _skip(changes, recording, "it is not in the index")
        with transaction(self.path, write=True) as tables:
            changes.removed = sum(map(tables.delete, doomed))
        return changes

    def search(
        self,
        audio: AudioInput,
        k: int = 10,
        *,
        channel: int | None = None,
        exact: bool = False,
        **options: Unpack[Running],
    ) -> list[Found]:
        """For each query, in order, its `k` nearest recordings. `exact` skips the shortlist."""
        if not isinstance(k, Integral) or k < 1:
            raise UsageError(f"k must be a whole number, 1 or more, not {k!r}.")
        found: dict[int, Found] = {}
        with running(options, Running):
            queries = recordings(audio, channel=channel).recordings
            for positions in _chunks(queries, "Searching"):
                placed = {}
                for at, own in zip(
                    positions, self._space.place([queries[at] for at in positions]), strict=True
                ):
                    if isinstance(own, RecordingError):
                        found[at] = Found(queries[at].name, failure_status(own), reason=str(own))
                    else:
                        placed[at] = own
                blocks = in_blocks(placed.values(), lambda own: len(own.times), ASKED_AT_ONCE)
                ranked = chain.from_iterable(on_this_machine().map(self._rank, blocks, k, exact))
                for at, matches in zip(placed, ranked, strict=True):
                    found[at] = Found(queries[at].name, "ok", matches)
        return [found[at] for at in range(len(queries))]

    def _rank(self, queries: list[Windows], k: int, exact: bool) -> list[tuple[Match, ...]]:
        with transaction(self.path) as tables:
            with self._loading:
                if not (self._contents and self._contents.revision == tables.revision()):
                    self._contents = tables.contents()
                contents = self._contents
            return list(rank(queries, tables, contents, self._space, k, exact))

    def _add(self, chunk: list[Recording], changes: Changes) -> None:
        pending: dict[Entry, tuple[Recording, str]] = {}
        digests = [_digest(recording) for recording in chunk]
        with transaction(self.path) as tables:
            for recording, content in zip(chunk, digests, strict=True):
                entry = _entry(recording, content)
                if entry in pending or (content and tables.digest(entry) == content):
                    changes.unchanged += 1
                else:
                    pending[entry] = recording, content
        if not pending:
            return
        placed = self._space.place([recording for recording, _ in pending.values()])
        with transaction(self.path, write=True) as tables:
            for (entry, (recording, content)), own in zip(pending.items(), placed, strict=True):
                if isinstance(own, RecordingError):
                    kept = "" if tables.digest(entry) is None else "; its earlier entry stays"
                    _skip(changes, recording, f"{own}{kept}")
                elif tables.put(entry, content, own):
                    changes.updated += 1
                else:
                    changes.added += 1

    def __len__(self) -> int:
        with transaction(self.path) as tables:
            return tables.count()

    def __repr__(self) -> str:
        return f"<utterkin index {self.path}: {self.similarity}>"


def open_index(path: str | os.PathLike[str]) -> Index:
    """Open an index that `index` made. Nothing in the file is run."""
    return Index(path)


def index(data: AudioInput, path: str | os.PathLike[str], **options: Unpack[Indexing]) -> Index:
    """Make an index of recordings at `path`, or add them to the one that is there.

    No labels are needed. With `model`, similar means similar in what that model learned;
    otherwise `recipe` and `encoder` choose the views.
    """
    return index_with_changes(data, path, options)[0]


def index_with_changes(
    data: AudioInput, path: str | os.PathLike[str], options: Indexing
) -> tuple[Index, Changes]:
    with running(options, Indexing):
        check_writable(path)
        corpus, is_new = recordings(data, channel=options.get("channel")), True
        if not corpus.recordings:
            raise DataError("There are no recordings to index.")
        if Path(path).exists():
            with transaction(Path(path), blank_ok=True) as tables:
                is_new = tables.is_blank()
        is_chosen = any(options.get(name) is not None for name in ("model", "recipe", "encoder"))
        source = _source(options, corpus)
        if is_new:
            space = fit_space(source, corpus.recordings, options.get("seed", 0))
            with transaction(Path(path), write=True, blank_ok=True) as tables:
                if tables.is_blank():  # another process may have been quicker
                    tables.create(space)
        opened = Index(path)
        if is_chosen and opened._space.identity != identity(source):
            raise UsageError(
                f"{path} was made with another recipe or model ({opened.similarity}). To add to it,"
                " leave out --model, --recipe and --encoder; or give another name."
            )
        changes = opened.add(corpus)
    if len(changes.skipped) == len(corpus):
        raise DataError(f"No recording can be used, so nothing was added to {path}.")
    return opened, changes


def _source(options: Indexing, corpus: Corpus) -> Recipe | Model:
    model, recipe, encoder = options.get("model"), options.get("recipe"), options.get("encoder")
    if model is None:
        return search_recipe(recipe, encoder, corpus)
    if recipe or encoder:
        raise UsageError("A model brings its own recipe and encoder. Give it or them, not both.")
    return model if isinstance(model, Model) else load(model)


def _listed(audio: AudioInput, channel: int | None) -> Corpus:
    corpus = recordings(audio, channel=channel)
    for note in corpus.notes:
        log.warning(note)
    return corpus


def _chunks(listed: Sequence[Recording], what: str) -> Iterator[list[int]]:
    batches, size = batched(listed), _BATCHES_AT_ONCE * current().jobs
    starts = range(0, len(batches), size)
    for start in track(starts, what, len(starts)):
        yield [at for batch in batches[start : start + size] for at in batch]


def _items(audio: AudioInput) -> list[Any]:
    """Paths one by one, since any may be a folder that is gone."""
    several = isinstance(audio, list | tuple) and any(map(_names_a_place, audio))
    return list(audio) if several else [audio]


def _names_a_place(item: Any) -> bool:
    is_path = isinstance(item, str | os.PathLike) and item != ""
    return is_path and Path(item).suffix.lower() not in manifests.SUFFIXES


def _digest(recording: Recording) -> str:
    try:
        return digest(recording)
    except RecordingError:
        return ""  # reading it will give the reason


def _entry(recording: Recording, content: str | None) -> Entry:
    """Links among the folders are followed, so that one file has one path however it is reached."""
    path = f"<audio {content}>"
    if (file := recording.file) and "\0" not in str(file):
        path = str(Path(os.path.realpath(file.parent), file.name))
    end = None if recording.end is None else float(recording.end)
    channel = recording.channel and int(recording.channel)
    return Entry(path, float(recording.start or 0) or None, end, channel)


def _skip(changes: Changes, recording: Recording, reason: str) -> None:
    changes.skipped.append(Skipped(recording.title, reason))
    log.warning("Skipped %s: %s", recording.title, reason)
