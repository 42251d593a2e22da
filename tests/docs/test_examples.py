"""Every example in the manual runs, or is exempt here by name."""

import ast
import doctest
import importlib
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from docs.manual import COMMANDS, PAGES, PROGRAM, ROOT, Example, Page, flags, flags_in
from docs.reader import Reader

import utterkin
from utterkin.cli.demo import CORPUS
from utterkin.tasks.options import Training

# What cannot run here, by how it begins. The tests below check what they can of each.
EXEMPT = {
    "pip install ": "installs",
    "make ": "installs, and runs this suite",
    "pytest tests/": "is part of this suite",
    "python -m benchmarks": "needs the real corpora, or a GPU",
    "python benchmarks/": "needs the real corpora",
    "python scripts/make_report_picture.py": "rewrites a file of the repository",
    "utterkin train calls.csv --device cuda ": "needs a GPU",
    "from dask_jobqueue import SLURMCluster": "needs SLURM",
}
EXAMPLES = [example for page in PAGES.values() for example in page.examples]
SOURCES = sorted((ROOT / "src").rglob("*.py"))


def is_exempt(example):
    return example.text.startswith(tuple(EXEMPT))


def exempt(*beginnings):
    return sorted({e for e in EXAMPLES if is_exempt(e) and e.text.startswith(beginnings)}, key=str)


def first_line(example):
    return example.text.splitlines()[0]


def follow(examples):
    with Reader() as reader:
        for example in examples:
            try:
                reader.follow(example)
            except Exception as error:
                error.add_note(f"In the example:\n{example.text}")
                raise


@pytest.mark.parametrize(
    "page",
    [
        p
        for p in PAGES.values()
        if p.path.name != "guide.md" and not all(map(is_exempt, p.examples))
    ],
    ids=str,
)
def test_a_page_can_be_followed(page, furnished):
    follow(example for example in page.examples if not is_exempt(example))


def test_the_guide_can_be_followed_on_the_demo_corpus(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(CORPUS, tmp_path / "guide"))
    examples = PAGES["guide.md"].examples
    follow(examples)
    assert Path("styles.csv").read_text().startswith(examples[0].text)
    assert "weary.opus weary" in capsys.readouterr().out
    assert len(Path("answers.csv").read_text().splitlines()) == 5


@pytest.mark.parametrize("beginning", EXEMPT)
def test_no_exemption_is_idle(beginning):
    assert exempt(beginning)


@pytest.mark.parametrize("example", exempt("pip "), ids=first_line)
def test_install_lines_name_extras_that_exist(example):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert example.words[2:] in [["."], *([f".[{e}]"] for e in project["optional-dependencies"])]


@pytest.mark.parametrize("example", exempt("make "), ids=first_line)
def test_make_has_the_targets(example):
    assert f"\n{example.words[1]}:" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("example", exempt("python ", "pytest "), ids=first_line)
def test_scripts_exist_and_have_the_options(example):
    _, name, *rest = example.words
    script = ROOT / name
    if name == "-m":
        module = ROOT / rest.pop(0).replace(".", "/")
        script = module / "__main__.py" if module.is_dir() else module.with_suffix(".py")
    shared = (ROOT / f"benchmarks/{each}.py" for each in ("sections", "arguments"))
    source = "".join(each.read_text(encoding="utf-8") for each in (script, *shared))
    assert all(f'"{flag}"' in source for flag in flags_in(" ".join(rest)))


@pytest.mark.parametrize("example", exempt("utterkin "), ids=first_line)
def test_exempt_commands_parse(example):
    _, name, *arguments = example.words
    COMMANDS[name].make_context(name, arguments)


def test_the_slurm_example_passes_options_that_exist():
    (example,) = exempt("from dask_jobqueue")
    calls = [node for node in ast.walk(ast.parse(example.text)) if isinstance(node, ast.Call)]
    (call,) = (each for each in calls if "utterkin" in ast.unparse(each.func))
    assert ast.unparse(call.func) == "utterkin.train"
    assert {keyword.arg for keyword in call.keywords} <= Training.__annotations__.keys()


@pytest.mark.parametrize("page", PAGES.values(), ids=str)
def test_commands_and_options_named_in_the_text_exist(page):
    scripts = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("benchmarks/**/*.py"))
    anywhere = flags(PROGRAM).union(*map(flags, COMMANDS.values()))
    if any(example.text.startswith("python ") for example in page.examples):
        anywhere |= set(re.findall(r'add_argument\(\s*"(--[\w-]+)', scripts))
    for span in page.spans:
        name = span.removeprefix("utterkin ").split()[0]
        if name in COMMANDS:
            assert flags_in(span) <= flags(COMMANDS[name]), span
        elif name.startswith("-"):
            assert flags_in(span) <= anywhere, span
        elif span.startswith("utterkin "):
            assert name == "COMMAND", span


@pytest.mark.parametrize(
    "path", [p for p in SOURCES if ">>> " in p.read_text(encoding="utf-8")], ids=lambda p: p.name
)
def test_docstring_examples_run(path):
    parts = path.relative_to(ROOT / "src").with_suffix("").parts
    module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
    failed, attempted = doctest.testmod(module, verbose=False)
    assert (failed, attempted) == (0, path.read_text(encoding="utf-8").count(">>> "))


def test_the_example_in_the_packages_docstring_runs(furnished):
    follow([Example("python", utterkin.__doc__.split("\n\n", 1)[1])])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("    utterkin info calls.utterkin --verbose", "No such option"),
        ("Run `utterkin info absent.utterkin`.", "absent.utterkin"),
        ("    utterkin index calls absent.wav -o calls.index", "Skipped"),
        ("    sox in.wav out.wav", "Nothing runs sox"),
        ("```bash\nutterkin demo\n```", "Nothing runs a block"),
        ("```console\n$ utterkin recipe\nmanual\n...\n```", "The page shows"),
        ("```console\n$ utterkin recipe\nerror: ...\n```", "status=0"),
        ("```csv\npath\nabsent.wav\n```", None),
        ("```toml\n# empty.toml\n```", "lacks the key"),
        ("```pycon\n>>> 1 + 1\n3\n```", None),
        ("```python\nimport utterkin\nutterkin.load('calls.utterkin').predict('a')\n```", "error"),
        ("```python\nimport utterkin\nutterkin.index(['new', 'a.wav'], 'i')\n```", "Skipped"),
    ],
)
def test_a_wrong_example_fails(text, complaint, furnished):
    Path("wrong.md").write_text(text)
    with pytest.raises((AssertionError, utterkin.UtterkinError), match=complaint):
        follow(Page(Path("wrong.md")).examples)
