"""Each result as a person reads it. Every command imports this, so its own imports are light."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from utterkin.cli.screen import percent, say, table
from utterkin.foundations.wording import some
from utterkin.report.wording import NAMES, figure, scope, span

if TYPE_CHECKING:
    from utterkin import Comparison, Evaluation, Model, Prediction
    from utterkin.tasks.checking import Findings

_MOST_CLASSES = 20  # past this, a matrix or list of every class is too large to read


def _heading(result: "Evaluation") -> str:
    return f"{result.label}: {', '.join(scope(result))}"


def evaluation(result: "Evaluation") -> None:
    from statistics import stdev

    say(f"{_heading(result)}; recipe {result.recipe.name}")
    say()
    folds = list(result.by(result.fold_names).values())
    rows = []
    for name, ends in result.interval.items():
        each = [fold[name] for fold in folds]
        spread = (
            f"{span((min(each), max(each)), name)} (SD {figure(stdev(each), name)})"
            if each[1:]
            else "-"
        )
        baseline = figure(result.baseline[name], name)
        rows.append(
            (NAMES[name], figure(result.figures[name], name), span(ends, name), baseline, spread)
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
        f"{len(result.recall) - len(missed)} classes have no mistakes."
        " --json has the whole confusion matrix."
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
        f"EER {100 * result.eer:.2f}%, minDCF {result.min_dcf:.3f} (target prior"
        f" {costs['target_prior']}, miss cost {costs['miss']:g}, false-accept cost"
        f" {costs['false_accept']:g})."
    )
    if rates["false_accept_aim"] is None:
        return
    strangers = "No stranger was tested; put some in a --test set to measure them."
    if rates["strangers"]:
        share = percent(rates["strangers_accepted"])
        strangers = f"{share} of {rates['strangers']} strangers' recordings are accepted."
    say(
        f"Aiming to accept {percent(rates['false_accept_aim'])} of strangers,"
        f" {percent(rates['named_correctly'])} of enrolled people's recordings are named correctly"
        f" and {percent(rates['turned_away'])} turned away. {strangers}"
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
            figure(each.figures[headline], headline),
            span(each.interval[headline], headline),
        )
        versus = ("best", "", "")
        if gap:
            mark = " " if gap.distinguishable else "~"
            versus = (
                figure(gap.value, headline),
                span(gap.interval, headline),
                f"{gap.p_value:.3f}{mark}",
            )
        rows.append(
            (
                each.recipe.name,
                *settings,
                *figures,
                figure(each.figures[second], second),
                *versus,
                f"{each.seconds:.1f}",
            )
        )
    header = (
        "Recipe",
        "Q",
        "J",
        NAMES[headline],
        "95% interval",
        NAMES[second],
        "From best",
        "Paired interval",
        "p ",
        "Seconds",
    )
    table(header, rows, "<>")
    say()
    if any(gap and not gap.distinguishable for gap in result.differences):
        say(
            "~ cannot be told apart from the best: p is 0.05 or more, swapping answers by"
            f" {best.drawn}, with Holm's correction."
        )
    say(
        "The best of several on the same folds looks better than it is."
        " Shared work is timed with the first recipe to need it."
    )
    say(best.meaning)


def model(trained: "Model", path: Path) -> None:
    facts = trained.info()
    skipped = f", {facts['skipped']} skipped" if facts["skipped"] else ""
    rows = {
        "Model": path,
        "Learned": f"{facts['label']} ({trained.task})",
        "Classes": _tally(dict(zip(trained.classes, facts["recordings"], strict=False))),
        "Trained on": f"{sum(facts['recordings'])} recordings{skipped};"
        f" an example is about {facts['typical_s']:.1f} s",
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
    """All of them, or where they went to a file, those that could not be scored."""
    rows = []
    for each in found:
        cut = "" if each.start is None and each.end is None else f" ({each.start or 0:g} s)"
        if written_to and each.status in ("ok", "unknown"):
            continue
        if each.status != "ok":
            rows.append((each.path + cut, f"[{each.status}]", each.reason or ""))
        else:
            sure = percent(max(each.probabilities.values())) if each.probabilities else ""
            rows.append((each.path + cut, each.label or "", f"{sure} {each.form or ''}"))
    table((), rows, "<")
    if written_to:
        counts = Counter(each.status for each in found)
        told = ", ".join(f"{count} {status}" for status, count in counts.items())
        say(f"Wrote {written_to}: {told}.")


def findings(found: "Findings") -> None:
    lengths = found.durations
    rows = {
        "Recordings": f"{found.recordings}, of which {found.usable} can be used",
        "Duration": lengths
        and f"{lengths.total / 60:.1f} min in all; from {lengths.shortest:.2f} to"
        f" {lengths.longest:.2f} s, median {lengths.median:.2f} s",
        "Rates in Hz": _tally(found.rates),
        "Channels": _tally(found.channels),
        f"Groups ({found.group_column})": _tally(found.groups, 8),
    }
    table((), ((key, value) for key, value in rows.items() if value), "<")
    if found.classes:
        say()
        _class_sizes(found)
    if found.unreadable or found.silent:
        say()
        unusable = [(each.path, each.reason) for each in found.unreadable]
        table(("Cannot be used", "Why"), unusable + [(p, "silent") for p in found.silent], "<")
    say()
    for note in found.notes:
        say(f"Note: {note}")
    for problem in found.problems:
        say(f"Problem: {problem}")
    if not found.problems:
        say("No problems found.")


def _class_sizes(found: "Findings") -> None:
    names, grouped = list(found.classes), bool(found.groups_per_class)
    if len(names) > _MOST_CLASSES:
        say(f"The smallest of {len(names)} classes; --json has them all.")
        names = sorted(names, key=found.classes.__getitem__)[:_MOST_CLASSES]
    header = (f"Class ({found.label_column})", "Recordings", "Groups" if grouped else "")
    rows = ((name, found.classes[name], found.groups_per_class.get(name, "")) for name in names)
    table(header, rows, "<>")


def _tally(counts: Mapping[Any, int], most: int = _MOST_CLASSES) -> str:
    return some((f"{name} ({count})" for name, count in counts.items()), most)
