"""The report's page and the notebook's view, assembled from figures and templates."""

import base64
import hashlib
import os
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from utterkin.foundations.files import check_writable, write_text
from utterkin.foundations.text import printable
from utterkin.foundations.version import VERSION
from utterkin.foundations.wording import counted
from utterkin.report import bars, curves, wording
from utterkin.report.confusion import commonest_confusions, confusion_matrix
from utterkin.report.drawing import Figure
from utterkin.report.listening import EMBEDDED_S, worst_mistakes
from utterkin.report.maps import maps
from utterkin.report.methods import methods
from utterkin.tasks.evaluation.comparison import Comparison
from utterkin.tasks.evaluation.results import Evaluation

Ranked = Comparison[Evaluation] | None


def write_report(
    path: str | os.PathLike[str], result: Evaluation, ranked: Ranked, command: str, embed: bool
) -> None:
    """The report of `result`, after the ranking that it leads if there is one."""
    check_writable(path)
    style, script = (_asset(name) for name in ("report.css", "report.js"))
    media = "data:" if embed else "'self' file:"
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)};"
        f" img-src data:; media-src {media};"
        " base-uri 'none'; form-action 'none'"
    )
    page = (
        _templates()
        .get_template("report.html")
        .render(
            result=result,
            ranked=ranked,
            ranking=[bars.ranking(ranked), bars.differences(ranked)] if ranked else [],
            errors=_error_figures(result),
            confusions=commonest_confusions(result) if len(result.classes) > 2 else [],
            space=[*maps(result), bars.view_weights(result)],
            mistakes=worst_mistakes(result, Path(path).parent.resolve(), embed),
            embedded_s=EMBEDDED_S if embed else None,
            findings=result.hindsight and result.hindsight.findings,
            methods=methods(result, ranked),
            command=command,
            policy=policy,
            style=style,
            script=script,
        )
    )
    write_text(path, page)


def notebook_view(result: Evaluation, ranked: Ranked) -> str:
    """A fragment with no style, script or sound, which reads no audio to make."""
    figure = bars.ranking(ranked) if ranked else _overview(result)
    template = _templates().get_template("notebook.html")
    return template.render(result=result, ranked=ranked, overview=figure)


def _overview(result: Evaluation) -> Figure:
    return curves.scatter(result) if result.task == "regression" else confusion_matrix(result)


def _error_figures(result: Evaluation) -> list[Figure | None]:
    if result.task == "regression":
        return [_overview(result), bars.by_group(result)]
    return [
        _overview(result),
        bars.recall_by_class(result),
        curves.det_curve(result),
        bars.by_group(result),
        curves.reliability(result),
    ]


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("utterkin.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.globals |= {"wording": wording, "version": VERSION}
    environment.filters |= {"figure": wording.figure, "span": wording.span, "counted": counted}
    return environment


def _asset(name: str) -> Markup:
    return Markup((files("utterkin.report") / "templates" / name).read_text(encoding="utf-8"))


def _digest(text: str) -> str:
    """How a content security policy names the one style or script that it allows."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
