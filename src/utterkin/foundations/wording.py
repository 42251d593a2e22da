"""Lists and counts as they read in a sentence."""

from collections.abc import Iterable


def some(items: Iterable[object], most: int = 5, separator: str = ", ") -> str:
    """The first few items, and how many were left out."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return separator.join(texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"
