"""Explained predictions as a person reads them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from utterkin.cli import display
from utterkin.cli.screen import say, table

if TYPE_CHECKING:
    from utterkin import Prediction

_MOST_PIECES = 3  # on each side


def explained_predictions(found: list["Prediction"], written_to: Path | None = None) -> None:
    for number, each in enumerate(found):
        if number:
            say()
        display.predictions([each])
        if each.explanation:
            table((), _rows(each.explanation), "<")
    if written_to:
        say(f"Wrote {written_to}, without the explanations; --json has them.")


def _rows(why: dict[str, Any]) -> list[tuple[str, str, str]]:
    is_value = why["runner_up"] is None

    def signed(number: float) -> str:
        return f"{number:+.3g}" if is_value else f"{number:+.2f}"

    def pieces(sign: int) -> str:
        ranked = sorted(why["seconds"], key=lambda piece: -sign * piece["contribution"])
        return ", ".join(
            f"{piece['start']:.2f} to {piece['end']:.2f} s {signed(piece['contribution'])}"
            for piece in ranked[:_MOST_PIECES]
            if sign * piece["contribution"] > 0
        )

    margin = "" if is_value else f" in log odds of {why['label']} over {why['runner_up']}"
    views = [f"{view['name']} {signed(view['contribution'])}" for view in why["views"]]
    marked = "" if why["seconds_exact"] else " (estimates)"
    rows = [
        ("Value" if is_value else "Margin", signed(why["margin"]) + margin),
        ("Views", ", ".join([*views, f"bias {signed(why['bias'])}"])),
        (("Raised by" if is_value else "Spoke for it") + marked, pieces(1)),
        (("Lowered by" if is_value else "Against") + marked, pieces(-1)),
        *(
            ("" if at else "Nearest", f"{near['similarity']:.2f}  {near['label']}  {near['path']}")
            for at, near in enumerate(why["nearest"])
        ),
    ]
    return [("", title, text) for title, text in rows if text]
