"""Each result as a person reads it."""

from collections import Counter
from pathlib import Path
from statistics import stdev
from typing import TYPE_CHECKING, Any

from utterkin.cli.screen import percent, say, table

if TYPE_CHECKING:
    from utterkin import Comparison, Evaluation, Model, Prediction
    from utterkin.tasks.checking import Findings

_NAMES = {"accuracy": "Accuracy", "uar": "UAR", "ccc": "CCC", "mae": "MAE"}
_MOST_CLASSES = 20  # past this, a matrix or list of every class is too large to read


def _figure(name: str, value: float) -> str:
    return percent(value) if name in ("accuracy", "uar") else f"{value:.3f}"


def _span(name: str, ends: Any) -> str:
    return " to ".join(_figure(name, end) for end in ends)


def _heading(result: "Evaluation") -> str:
    folds = len(set(result.fold_names))
    classes = f"{len(result.classes)} classes, " if result.classes else ""
    skipped = f" ({len(result.skipped)} skipped)" if result.skipped else ""
    return (
        f"{result.label}: {result.recordings} recordings{skipped}, {classes}"
        f"{f'{folds} folds' if folds > 1 else 'one test set'}, "
        f"{f'grouped by {result.group}' if result.group else 'not grouped'}"
    )


def evaluation(result: "Evaluation") -> None:
    say(f"{_heading(result)}; recipe {result.recipe.name}")
    say()
    folds = list(result.by(result.fold_names).values())
    rows = []
    for name, ends in result.interval.items():
        each = [fold[name] for fold in folds]
        spread = (
            f"{_span(name, (min(each), max(each)))} (SD {_figure(name, stdev(each))})"
            if each[1:]
            else "-"
        )
        baseline = _figure(name, result.baseline[name])
        rows.append(
            (_NAMES[name], _figure(name, result.figures[name]), _span(name, ends), baseline, spread)
        )
    guess = "Constant baseline" if result.task == "regression" else "Majority baseline"
    table(("", "Pooled", "95% interval", guess, "Over folds"), rows, "<>")
    if result.task != "regression":
        say()
        (_confusion if len(result.classes) <= _MOST_CLASSES else _worst_classes)(result)
        say()
        say(f"Calibration error {result.calibration_error:.3f}.")
    if result.trials:
        _voices(result)
    say()
    say(f"The interval draws each {result.drawn} as a whole. {result.meaning}")


def _confusion(result: "Evaluation") -> None:
    numbers = [str(number + 1) for number in range(len(result.classes))]
    short = max(map(len, result.classes)) <= 3
    rows = (
        (
            name if short else f"{number} {name}",
            percent(result.recall[name]) if sum(row) else "-",
            *(n or "." for n in row),
        )
        for number, name, row in zip(numbers, result.classes, result.confusion, strict=True)
    )
    table(("True \\ answered", "Recall", *(result.classes if short else numbers)), rows, "<>")


def _worst_classes(result: "Evaluation") -> None:
    missed = sorted(
        (name for name, recall in result.recall.items() if recall < 1), key=result.recall.get
    )
    say(
        f"{len(result.recall) - len(missed)} classes have no mistakes. --json has the whole confusion matrix."
    )
    rows = []
    for name in missed[:_MOST_CLASSES]:
        counts = Counter(
            dict(zip(result.classes, result.confusion[result.classes.index(name)], strict=True))
        )
        del counts[name]
        taken_for = ", ".join(
            f"{other} ({count})" for other, count in counts.most_common(3) if count
        )
        rows.append((name, percent(result.recall[name]), taken_for))
    if rows:
        table(("Lowest recall", "Recall", "Taken for"), rows, "<><")


def _voices(result: "Evaluation") -> None:
    rates, costs = result.open_set, result.detection_cost
    say(
        f"EER {100 * result.eer:.2f}%, minDCF {result.min_dcf:.3f} (target prior {costs['target_prior']},"
        f" miss cost {costs['miss']:g}, false-accept cost {costs['false_accept']:g})."
    )
    if rates["false_accept_aim"] is not None:
        strangers = (
            f"{percent(rates['strangers_accepted'])} of {rates['strangers']} strangers' recordings are accepted."
            if rates["strangers"]
            else "No stranger was tested; put some in a --test set to measure them."
        )
        say(
            f"Aiming to accept {percent(rates['false_accept_aim'])} of strangers, {percent(rates['named_correctly'])}"
            f" of enrolled people's recordings are named correctly and {percent(rates['turned_away'])} turned away. {strangers}"
        )


def comparison(result: "Comparison") -> None:
    best = result[0]
    headline = best.headline
    (second,) = best.interval.keys() - {headline}
    say(_heading(best))
    say()
    rows = []
    for each, gap in zip(result, result.differences, strict=True):
        settings = (each.recipe.setting(key) or "-" for key in ("components", "levels"))
        figures = (
            _figure(headline, each.figures[headline]),
            _span(headline, each.interval[headline]),
        )
        versus = ("best", "", "")
        if gap:
            mark = " " if gap.distinguishable else "~"
            versus = (
                _figure(headline, gap.value),
                _span(headline, gap.interval),
                f"{gap.p_value:.3f}{mark}",
            )
        rows.append(
            (
                each.recipe.name,
                *settings,
                *figures,
                _figure(second, each.figures[second]),
                *versus,
                f"{each.seconds:.1f}",
            )
        )
    header = (
        "Recipe",
        "Q",
        "J",
        _NAMES[headline],
        "95% interval",
        _NAMES[second],
        "From best",
        "Paired interval",
        "p ",
        "Seconds",
    )
    table(header, rows, "<>")
    say()
    if any(gap and not gap.distinguishable for gap in result.differences):
        say(
            f"~ cannot be told apart from the best: p is 0.05 or more, swapping answers by {best.drawn}, with Holm's correction."
        )
    say(
        "The best of several on the same folds looks better than it is. Shared work is timed with the first recipe to need it."
    )
    say(best.meaning)


def model(trained: "Model", path: Path) -> None:
    facts = trained.info()
    skipped = f", {facts['skipped']} skipped" if facts["skipped"] else ""
    counts = [
        f"{name} ({count})"
        for name, count in zip(trained.classes, facts["recordings"], strict=False)
    ]
    more = f" and {len(counts) - _MOST_CLASSES} more" if counts[_MOST_CLASSES:] else ""
    rows = {
        "Model": path,
        "Learned": f"{facts['label']} ({trained.task})",
        "Classes": ", ".join(counts[:_MOST_CLASSES]) + more,
        "Trained on": f"{sum(facts['recordings'])} recordings{skipped}; an example is about {facts['typical_s']:.1f} s",
        "Grouped by": facts["group"],
        "Recipe": facts["recipe"],
        "C or lambda": facts["regularisation"] and f"{facts['regularisation']:.3g}",
        "Encoder": facts["encoder"]
        and f"{facts['encoder']['name']} (weights {facts['encoder']['digest'][:12]})",
        "Normalised by": facts["normalize_by"],
        "Made by": f"utterkin {facts['version']}, seed {facts['seed']}",
    }
    if voices := facts.get("voices"):
        aim = f"turned away, aiming to accept {percent(voices['false_accept'])}"
        rows["Strangers"] = (
            "not detected: too few voices to set a threshold"
            if voices["threshold"] is None
            else aim
        )
    table((), ((key, value) for key, value in rows.items() if value), "<")
    say()
    views = (
        (v["name"], percent(v["weight"]), v["kind"], v.get("components", "-"), v.get("levels", "-"))
        for v in facts["views"]
    )
    table(("View", "Weight", "Kernel", "Q", "J"), views, "<><>")


def predictions(found: list["Prediction"], written_to: Path | None = None) -> None:
    """All of them, or where they went to a file, those without an answer."""
    rows = []
    for each in found:
        cut = "" if each.start is None and each.end is None else f" ({each.start or 0:g} s)"
        if each.status != "ok":
            rows.append((each.path + cut, f"[{each.status}]", each.reason or ""))
        elif not written_to:
            sure = percent(max(each.probabilities.values())) if each.probabilities else ""
            rows.append((each.path + cut, each.label or "", f"{sure} {each.form or ''}"))
    table((), rows, "<")
    if written_to:
        counts = Counter(each.status for each in found)
        say(
            f"Wrote {written_to}: {', '.join(f'{count} {status}' for status, count in counts.items())}."
        )


def findings(found: "Findings") -> None:
    raise NotImplementedError
