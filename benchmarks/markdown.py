"""Tables as Markdown."""

from collections.abc import Iterable, Sequence

from utterkin import Evaluation


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return f"## {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def with_interval(result: Evaluation) -> str:
    low, high = map(percent, result.interval["accuracy"])
    return f"{percent(result.accuracy)} ({low} to {high})"
