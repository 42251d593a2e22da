"""Columns from file names, by a pattern or by the convention of a known corpus."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from utterkin.foundations.errors import DataError, UsageError
from utterkin.foundations.wording import counted, some
from utterkin.input.corpora.listing import Listing
from utterkin.input.sheets.cells import column_key


@dataclass(frozen=True)
class Naming:
    """`expression` matches the last `depth` parts of a path. `meanings` spells out its codes."""

    expression: str
    label: str | None = None
    meanings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    gender: Callable[[int], str] | None = None
    depth: int = 1

    def fields(self, file: Path) -> dict[str, str] | None:
        tail = "/".join(file.parts[-self.depth :])
        for name in (tail.removesuffix(file.suffix), tail):
            if match := re.fullmatch(self.expression, name, re.I):
                found = {
                    column.lower(): self.meanings.get(column, {}).get(code.upper(), code)
                    for column, code in match.groupdict("").items()
                }
                if self.gender:
                    found["gender"] = self.gender(int(found["speaker"]))
                return found
        return None


def _codes(codes: str, meanings: str) -> dict[str, str]:
    return dict(zip(codes.split(), meanings.split(), strict=True))


PRESETS = {
    "emodb": Naming(
        r"(?P<speaker>\d\d)(?P<text>[ab]\d\d)(?P<emotion>[WLEAFTN])[a-z]",
        "emotion",
        {
            "emotion": _codes(
                "W L E A F T N", "anger boredom disgust fear happiness sadness neutral"
            )
        },
        gender=lambda speaker: "male" if speaker in (3, 10, 11, 12, 15) else "female",
    ),
    "ravdess": Naming(
        r"0[1-3]-(?P<mode>0[12])-(?P<emotion>0[1-8])-(?P<intensity>0[12])-(?P<text>0[12])"
        r"-(?P<repetition>0[12])-(?P<speaker>\d\d)",
        "emotion",
        {
            "mode": _codes("01 02", "speech song"),
            "emotion": _codes(
                "01 02 03 04 05 06 07 08", "neutral calm happy sad angry fearful disgust surprised"
            ),
            "intensity": _codes("01 02", "normal strong"),
        },
        gender=lambda speaker: "male" if speaker % 2 else "female",
    ),
    "crema-d": Naming(
        # One file of the corpus ends in X where the rest have XX.
        r"(?P<speaker>\d{4})_(?P<text>[A-Z]{3})_(?P<emotion>ANG|DIS|FEA|HAP|NEU|SAD)"
        r"_(?P<intensity>LO|MD|HI|XX?)",
        "emotion",
        {
            "emotion": _codes("ANG DIS FEA HAP NEU SAD", "anger disgust fear happy neutral sad"),
            "intensity": _codes("LO MD HI XX X", "low medium high unspecified unspecified"),
        },
    ),
    "librispeech": Naming(r"(?P<speaker>\d+)-(?P<chapter>\d+)-(?P<utterance>\d{4})", "speaker"),
    "digits": Naming(r"(?P<digit>\d)_(?P<speaker>[^_]+)_(?P<take>\d+)", "digit"),
}

_TOKEN = re.compile(r"\{([^\W\d]\w*)?(?::([1-9]\d?))?\}|(\*)|([^{}*]+)|(.)", re.S)
_EXAMPLE = "'{speaker}_{label}_*'"


def naming(names: str) -> Naming:
    """A preset, or a pattern of `{column}`, `{column:width}`, `*` and plain text."""
    if preset := {column_key(name): known for name, known in PRESETS.items()}.get(
        column_key(names)
    ):
        return preset
    runs = [""]
    columns: list[str] = []
    for column, width, star, plain, stray in _TOKEN.findall(names.replace("\\", "/")):
        if stray or (column and not column.isidentifier()):
            raise UsageError(f"The pattern {names!r} has a bad field. Write it like {_EXAMPLE}.")
        if plain:
            runs[-1] += re.escape(plain)
            continue
        if not width:
            if runs[-1].endswith(("+?)", "*?)")):
                raise UsageError(
                    f"In the pattern {names!r}, nothing marks where one field ends and the next "
                    "begins. Give the first a width, as in {speaker:2}."
                )
            runs.append("")
        repeat = f"{{{width}}}" if width else "*?" if star else "+?"
        runs[-1] += f"(?P<{column}>[^/]{repeat})" if column else f"(?:[^/]{repeat})"
        columns += [column_key(column)] if column else []
    if not columns:
        raise UsageError(
            f"{names!r} is neither a preset ({', '.join(PRESETS)}) nor a pattern like {_EXAMPLE}."
        )
    if len(set(columns)) < len(columns):
        raise UsageError(f"The pattern {names!r} names a column twice.")
    # Each open field stops at its first fit for good, so matching takes linear time.
    expression = "".join(f"(?>{run})" for run in runs[:-1]) + runs[-1]
    return Naming(expression, depth=1 + names.count("/") + names.count("\\"))


def suited_preset(listing: Listing) -> str | None:
    """The preset that fits the first few file names, to suggest it."""
    files = [recording.file or Path() for recording in listing.recordings[:20]]
    return next((name for name, known in PRESETS.items() if all(map(known.fields, files))), None)


def with_name_columns(listing: Listing, names: str) -> Listing:
    """The columns that file names give. A manifest's own column of the same name is kept."""
    rule = naming(names)
    found = [rule.fields(r.file or Path(r.name)) for r in listing.recordings]
    unfit = [r.name for r, fields in zip(listing.recordings, found, strict=True) if not fields]
    if len(unfit) == len(found):
        raise DataError(f"No file name fits {names!r}. The files are: {some(unfit, 3)}.")
    if unfit:
        listing = listing.noting(
            f"{names!r} does not fit the name of {counted(len(unfit), 'file')}: {some(unfit)}."
        )
    taken = set(map(column_key, listing.columns))
    return listing.with_columns(
        {
            column: [fields[column] if fields else "" for fields in found]
            for column in next(filter(None, found))
            if column_key(column) not in taken
        }
    )
