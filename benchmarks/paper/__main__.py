"""Reproduce Tables I and II of Gupta, Dileep and Thenkanidiyoor (2016), as Markdown."""

from benchmarks.sections import run

from . import gap, order, tables
from .splits import Splits

SECTIONS = {
    "systems": tables.systems,
    "grid": tables.grid,
    "order": order.controls,
    "gap": gap.variations,
    "per-class": gap.per_class_forms,
    "best-of-grid": gap.best_of_grid,
}


if __name__ == "__main__":
    on_folder = {name: lambda folder, f=f: f(Splits.under(folder)) for name, f in SECTIONS.items()}
    run("paper", __doc__, on_folder)
