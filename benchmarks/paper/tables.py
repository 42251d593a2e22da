"""The paper's two tables, with our accuracies beside its own."""

from functools import cache

from benchmarks.markdown import percent, table, with_interval
from utterkin import Evaluation

from .published import TABLE_I, TABLE_II
from .splits import Split, Splits

PYRAMIDS = ("cb-slpmk", "gmm-slpmk")


def systems(splits: Splits) -> str:
    chosen = splits.paper, splits.new_speakers, splits.voices
    results = [{each.recipe.name: each for each in split.compare(["paper"])} for split in chosen]
    rows = []
    for name, (emotion, speaker) in TABLE_II.items():
        ours = [found[name] for found in results]
        components = ours[0].recipe.setting("components")
        rows.append(
            [name, components, f"{emotion:.2f}", *map(with_interval, ours), f"{speaker:.2f}"]
        )
    return table("Table II: the ten systems", ["Recipe", "Q", *_columns(splits)], rows)


def grid(splits: Splits) -> str:
    results = [cells(split) for split in (splits.paper, splits.new_speakers, splits.voices)]
    rows = []
    for name in PYRAMIDS:
        for (q, j), published in TABLE_I.items():
            emotion, speaker = published[name]
            ours = (percent(found[name, q, j].accuracy) for found in results)
            rows.append([name, q, j, f"{emotion:.2f}", *ours, f"{speaker:.2f}"])
    return table("Table I: the two pyramids", ["Recipe", "Q", "J", *_columns(splits)], rows)


@cache
def cells(split: Split) -> dict[tuple[str, int | None, int | None], Evaluation]:
    """Table I's evaluations, by recipe, Q and J."""
    components, levels = (set(column) for column in zip(*TABLE_I, strict=True))
    return {
        (each.recipe.name, each.recipe.setting("components"), each.recipe.setting("levels")): each
        for each in split.compare(PYRAMIDS, components=components, levels=levels)
    }


def _columns(splits: Splits) -> list[str]:
    ours = (split.title for split in (splits.paper, splits.new_speakers, splits.voices))
    return ["Paper, Emo-DB", *ours, "Paper, NIST"]
