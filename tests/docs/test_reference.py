"""The reference names every command, option, public name and JSON field, and no other."""

import inspect
import re
import tomllib
from dataclasses import fields
from pathlib import Path
from typing import get_args

import pytest
from command_line import run
from docs.manual import COMMANDS, PAGES, PROGRAM, ROOT, flags, flags_in, quoted
from toy_corpus import write_manifest

import utterkin
import utterkin.sklearn

REFERENCE = PAGES["reference.md"]
FUNCTIONS = {
    **{
        name: getattr(utterkin, name) for name in ("check", "evaluate", "compare", "train", "index")
    },
    **{
        n: getattr(utterkin.Model, n) for n in ("predict", "enroll", "forget", "verify", "timeline")
    },
    "search": utterkin.Index.search,
}
# Without an underscore, for other modules of the package and not for its users.
INTERNAL = {
    "Model": "extraction neighbours normalize_by provenance scorer voices",
    "Evaluation": "answers call drawn figures figures_of forms headline hindsight items predicted"
    " resampled terms trials truth units",
    "Comparison": "count index",
    "Index": "",
}


def name_of(call):
    return call.partition("(")[0]


def documented_options():
    """For each command, the options that the tables give it."""
    found, names = {name: set() for name in COMMANDS}, set()
    for options, commands, _ in REFERENCE.rows("Option", "Commands"):
        if commands != "The same":
            names = set(quoted(commands))
            assert names <= COMMANDS.keys()
            names = COMMANDS.keys() - names if commands.startswith("All but") else names
        for name in names:
            found[name] |= flags_in(" ".join(quoted(options)))
    return found


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    found = {each.name for each in parameters if each.kind != each.VAR_KEYWORD}
    for each in parameters:
        if each.kind == each.VAR_KEYWORD:
            found |= get_args(each.annotation)[0].__annotations__.keys()
    return found


def test_every_command_is_listed_with_its_arguments():
    def synopsis(name, command):
        words = [name]
        for each in command.params:
            if each.param_type_name == "argument":
                several = "..." * (each.nargs < 0)
                words.append(each.metavar + several if each.required else f"[{each.name.upper()}]")
            elif each.required:
                words += [min(each.opts, key=len), each.metavar]
        return " ".join(words)

    assert REFERENCE.keys("Command") == {synopsis(*each) for each in COMMANDS.items()}
    assert all(f"utterkin {flag}" in REFERENCE.spans for flag in flags(PROGRAM))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_just_the_options_listed_for_it(name):
    assert documented_options()[name] == flags(COMMANDS[name])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_options_are_keywords_in_python(name):
    of_output = flags_in(REFERENCE.text.split("### Output")[1].split("###")[0].replace("`", " "))
    options = [each for each in COMMANDS[name].params if each.param_type_name == "option"]
    kept = {each.name for each in options if each.opts[0] not in {*of_output, "--remove"}}
    assert kept <= keywords(FUNCTIONS[name])


def test_every_public_name_is_listed():
    listed = {name_of(call) for call in REFERENCE.keys("In `utterkin`") | REFERENCE.keys("Error")}
    given = {each for each in utterkin.__all__ if inspect.isclass(getattr(utterkin, each))}
    assert listed | given == set(utterkin.__all__)
    assert given | set(utterkin.sklearn.__all__) <= set(REFERENCE.spans)


@pytest.mark.parametrize("name", INTERNAL)
def test_every_member_of_a_public_class_is_listed(name, furnished):
    quick = {"components": 4, "folds": 2}
    instance = {
        "Model": lambda: utterkin.load("calls.utterkin"),
        "Evaluation": lambda: utterkin.evaluate("calls.csv", recipe="fisher", **quick),
        "Comparison": lambda: utterkin.compare("calls.csv", "fisher", **quick),
        "Index": lambda: utterkin.index("new", "new.index"),
    }[name]()
    listed = {name_of(call) for call in REFERENCE.keys(header_of(name))}
    members = {each for each in dir(instance) if not each.startswith("_")}
    elsewhere = set(INTERNAL[name].split())
    if name == "Evaluation":
        elsewhere |= {*REFERENCE.keys("`evaluate` field"), "fold_names", "group_names"}
    assert listed == members - elsewhere


@pytest.mark.parametrize("owner", ["utterkin", *INTERNAL])
def test_calls_are_shown_with_their_own_parameters(owner):
    for call in REFERENCE.keys(header_of(owner)):
        if "(" in call:
            function = getattr(getattr(utterkin, owner, utterkin), name_of(call))
            shown = re.findall(r"\w+", call)[1:]
            own = [each for each in inspect.signature(function).parameters if each != "self"]
            assert shown == own[: len(shown)]


def header_of(owner):
    article = "an" if owner[0] in "AEIOU" else "a"
    return "In `utterkin`" if owner == "utterkin" else f"Of {article} `{owner}`"


def test_every_variable_and_extra_is_listed():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("src/**/*.py"))
    assert REFERENCE.keys("Variable") == set(re.findall(r'"(UTTERKIN_\w+)"', source))
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert REFERENCE.keys("Extra to install") == {f".[{extra}]" for extra in extras}


def printed(command):
    outcome = run(*command.split(), "--json")
    assert outcome.status == 0, outcome.err
    return outcome.json


def keys(*entries):
    return set().union(*entries)


def described(page, header, field):
    """The names in the meaning of a field."""
    (row,) = (row for row in PAGES[page].rows(header) if field in quoted(row[0]))
    return set(quoted(row[1]))


def test_the_fields_of_check(furnished):
    found = printed("check calls.csv")
    assert keys(found) == REFERENCE.keys("`check` field")
    assert keys(found["durations"]) == described("reference.md", "`check` field", "durations")


def test_the_fields_of_evaluate_and_compare(furnished):
    quick = "--components 4 --folds 2"
    voices = printed(f"evaluate team.csv --recipe fisher {quick}")
    ratings = printed(f"evaluate ratings.csv --label arousal --regress --recipe fisher {quick}")
    best, second = printed(f"compare calls.csv --recipes fisher,gumi {quick}")
    assert best.pop("difference") is None
    assert keys(voices, ratings, best) == REFERENCE.keys("`evaluate` field")
    assert keys(voices["open_set"]) == described("reference.md", "`evaluate` field", "open_set")
    assert keys(second["difference"]) == REFERENCE.keys("`difference` field")


def test_the_fields_of_info(furnished):
    found = printed("info speakers.utterkin")
    assert keys(found) == REFERENCE.keys("`info` field")
    assert keys(found["voices"]) == described("reference.md", "`info` field", "voices")
    for command in (
        "enroll speakers.utterkin ben ben1.wav ben2.wav",
        "forget speakers.utterkin ben",
        "train team.csv --recipe fisher --components 4 -o team.utterkin",
    ):
        assert keys(printed(command)) == keys(found)


def test_the_fields_of_predict_and_verify(furnished):
    listed = REFERENCE.keys("`predict` field")
    assert listed == {field.name for field in fields(utterkin.Prediction)}
    (found,) = printed("predict calls.utterkin new.m4a")
    assert keys(found) == listed - {"start", "end", "value", "form", "explanation"}
    (found,) = printed("verify speakers.utterkin anna claim.wav")
    assert keys(found) == REFERENCE.keys("`verify` field")


def test_the_fields_of_an_explanation(furnished):
    why = printed("predict calls.utterkin new.m4a --explain")[0]["explanation"]
    assert keys(why) == PAGES["explain.md"].keys("Field")
    for part in ("views", "seconds", "nearest"):
        assert keys(*why[part]) == described("explain.md", "Field", part) - {"bias"}


def test_the_fields_of_index_and_search(furnished):
    made = printed("index new -o new.index --channel 1")
    (found,) = printed("search new.index example.wav")
    assert keys(made) == REFERENCE.keys("`index` field")
    assert keys(found) == PAGES["search.md"].keys("Field")
    assert keys(*found["matches"]) == PAGES["search.md"].keys("Field of a match")


def test_the_fields_and_formats_of_a_timeline(furnished):
    page, spans = PAGES["timeline.md"], printed("timeline speakers.utterkin interview.m4a")
    assert keys(*spans) < {field.name for field in fields(utterkin.Span)} <= set(page.spans)
    assert {span["status"] for span in spans} <= page.keys("Status")
    for form, suffix, *_ in page.rows("`--format`"):
        command = "timeline", "speakers.utterkin", "interview.m4a"
        run(*command, "-o", name := f"spans{suffix.strip('`')}")

        assert Path(name).read_bytes().decode() == run(*command, "--format", form.strip("`")).out
    known = run(*command, "--format", "other").err.split("Formats:")[1]
    assert set(re.findall(r"\w+", known)) == page.keys("`--format`")


@pytest.mark.parametrize(
    ("status", "command"),
    [
        (0, "verify speakers.utterkin carl claim.wav"),
        (1, "predict calls.utterkin new.m4a empty.wav"),
        (1, "check unreadable.csv"),
        (1, "index example.wav -o new.index --remove"),
        (2, "predict calls.utterkin"),
    ],
)
def test_exit_statuses(status, command, furnished):
    write_manifest(Path("unreadable.csv"), [{"path": "empty.wav"}, {"path": "who.wav"}])
    if "--remove" in command:
        utterkin.index("new", "new.index")
    assert run(*command.split()).status == status
    assert str(status) in [row[0] for row in REFERENCE.rows("Status")]
