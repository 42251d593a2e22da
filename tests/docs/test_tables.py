"""The tables of names, settings and defaults on the other pages say what the code does."""

import json
import re
import tomllib
from dataclasses import MISSING, fields
from pathlib import Path
from typing import get_args

import pytest
from command_line import run
from docs.manual import PAGES, quoted
from starlette.testclient import TestClient

import utterkin
from utterkin import kernels
from utterkin.foundations.values import to_plain
from utterkin.frames.features import Features
from utterkin.frames.front_ends import CEPSTRA, FrontEnd
from utterkin.input.corpora.names import PRESETS, naming
from utterkin.input.sheets import roles
from utterkin.learners.base import Direct, Ridge, Svm
from utterkin.server.answers import Answers
from utterkin.server.app import application
from utterkin.server.limits import Limits
from utterkin.sklearn import SequenceClassifier
from utterkin.tasks.catalogue import AUTO, PAPER
from utterkin.tasks.recipe import Recipe

RECIPES, INPUT = PAGES["recipes.md"], PAGES["input.md"]


def value(cell):
    text = cell.strip("` ")
    return None if text == "none" else tomllib.loads(f"value = {text}")["value"]


def defaults(cls):
    return {f.name: to_plain(f.default) for f in fields(cls) if f.default is not MISSING}


def test_the_keys_of_features():
    rows = RECIPES.rows("`features` key")
    assert {key.strip("`"): value(default) for key, default, _ in rows} == defaults(Features)
    assert set(quoted(rows[0][2])) == set(get_args(FrontEnd))


def test_the_keys_of_kernels():
    shown, named = {}, {}
    for kind, keys, recipes in RECIPES.rows("`kernel.kind`"):
        settings = dict(each.split(" = ") for each in quoted(keys) if " = " in each)
        shown[kind.strip("`")] = {key: value(text) for key, text in settings.items()}
        named |= dict.fromkeys(quoted(recipes), kind.strip("`"))
    shown["mixture-pyramid"]["scale"] = shown["segment-pyramid"]["scale"]  # "as above"
    classes = [getattr(kernels, name) for name in kernels.__all__]
    assert shown == {cls.kind: defaults(cls) for cls in classes}
    assert named == {recipe.name: recipe.views[0].kernel.kind for recipe in PAPER}


def test_the_keys_of_learners():
    shown = {}
    for kind, _, key, default, _ in RECIPES.rows("`kind`"):
        if kind:
            settings = shown[quoted(kind)[0]] = {}
        if key:
            settings[key.strip("`")] = value(default)
    assert shown == {cls.kind: defaults(cls) for cls in (Svm, Ridge, Direct)}


def test_the_keys_of_the_other_tables():
    shown = {}
    for keys, values, _ in RECIPES.rows("Key"):
        table = quoted(keys)[0].split(".")[0]
        for key, text in zip(quoted(keys), values.split(","), strict=True):
            shown.setdefault(table, {})[key.split(".")[1]] = value(text)
    assert shown.pop("encoder") == {"name": None}
    plain = to_plain(Recipe("", PAPER[-1].views))
    assert shown == {key: plain[key] for key in plain.keys() - {"name", "views", "learner"}}


def test_the_defaults_of_the_ten_systems():
    symbols = {"Q": "components", "J": "levels", "r": "relevance"}
    rows = PAGES["methods.md"].rows("Recipe", "System")
    for recipe, (name, _, settings, *_) in zip(PAPER, rows, strict=True):
        assert name == f"`{recipe.name}`"
        for symbol, number in re.findall(r"(\w) = (\d+)", settings):
            assert getattr(recipe.views[0].kernel, symbols[symbol]) == int(number), name


def test_the_views_of_the_default():
    shown = [(r[0].strip("`"), *map(float, r[3:])) for r in PAGES["default.md"].rows("View")]
    assert shown == [(view.name, view.weight, view.speaker_weight) for view in AUTO.views]


def test_the_cepstra():
    for name, count, bands, top in PAGES["front-ends.md"].rows("Name in a recipe"):
        own = CEPSTRA[name.strip("`")]
        assert (count, bands, top) == (f"{own.count}", f"{own.bands}", f"{own.high_hz / 1e3:g} kHz")


def test_the_other_names_of_columns():
    by_column = {
        "path": roles.PATH,
        "start": roles.START + roles.OFFSET,
        "end": roles.END + roles.OFFSET + roles.DURATION,
        "channel": roles.CHANNEL,
        "speaker": roles.SPEAKER,
        "session": roles.OCCASION,
    }
    for column, others, _ in INPUT.rows("Column"):
        for name in quoted(column + re.sub(r"beside `\w+`", "", others)):
            assert roles.find([name], by_column[column.strip("`")]), name


def test_the_presets_for_file_names():
    assert INPUT.keys("`--names`") == PRESETS.keys()
    for preset, example, columns in INPUT.rows("`--names`"):
        rule, (label, *others) = naming(preset.strip("`")), columns.split(", ")
        assert rule.label == label
        assert rule.fields(Path(example.strip("`"))).keys() == {label, *others}


@pytest.mark.parametrize("row", INPUT.rows("Pattern"), ids=lambda row: row[0])
def test_the_patterns_for_file_names(row):
    pattern, path, gives = row
    expected = dict(re.findall(r"(speaker|label) `(\w+)`", gives))
    assert naming(pattern.strip("`")).fields(Path(path.strip("`"))) == expected


def test_the_estimators():
    page = PAGES["scikit-learn.md"]
    assert page.keys("Class") == set(utterkin.sklearn.__all__)
    assert page.keys("Parameter") == SequenceClassifier().get_params().keys()
    for name, recipe, _ in page.rows("Class"):
        assert getattr(utterkin.sklearn, name.strip("`"))().recipe == recipe.strip("`")


def test_the_guide_names_what_evaluate_prints(furnished):
    words = run("evaluate", "calls.csv", "--recipe", "fisher", "--components", 4).words
    *rows, _ = PAGES["guide.md"].rows("In the output")
    assert [row[0] for row in rows if row[0] not in words] == []


def test_the_columns_of_data_frames(furnished):
    ranked = utterkin.compare("calls.csv", "fisher,gumi", components=4, folds=2)
    shown = re.findall(r"to_frame\(\)  # .*: (.*) \.\.\.", PAGES["report.md"].text)
    for names, result in zip(shown, (ranked[0], ranked), strict=True):
        assert set(names.replace("CLASS", "anger").split(", ")) <= set(result.to_frame())


def test_the_routes_and_limits_of_the_server(furnished):
    page, limits = PAGES["serve.md"], Limits()
    app = application(Answers(utterkin.load("calls.utterkin")), limits, None, jobs=1)
    replies = {quoted(route)[0]: set(quoted(reply)) for route, reply in page.rows("Route")}
    client = TestClient(app, base_url="http://localhost")
    paths = client.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert replies.keys() == routes | {"GET /docs"}
    assert client.get("/model").json().keys() == replies["GET /model"]
    assert client.get("/health").json() == json.loads(*replies["GET /health"])
    analysis = client.post("/analysis", files={"audio": Path("new.m4a").read_bytes()})
    assert analysis.json().keys() == replies["POST /analysis"]
    numbers = re.findall(r"\d+", " ".join(cause for _, cause, _ in page.rows("Status")))
    assert sorted(map(int, numbers)) == sorted(vars(limits).values())
