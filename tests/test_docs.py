"""The guide's examples run, and the manual's links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from command_line import run

from utterkin.cli.demo import CORPUS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_guide_runs_on_the_demo_corpus(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(CORPUS, tmp_path / "guide"))
    guide = ROOT / "docs/guide.md"
    for line in "".join(blocks(guide, "console")).splitlines():
        outcome = run(*shlex.split(line.removeprefix("$ utterkin ")))
        assert outcome.status == 0, (line, outcome.err)
    exec("".join(blocks(guide, "python")), {})
    assert "weary.opus weary" in capsys.readouterr().out
    assert len(Path("answers.csv").read_text().splitlines()) == 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
