"""Floors on real speech, set a few points under the measured figures to catch a broken stage."""

import csv

import utterkin


def rows_of(manifest):
    with manifest.open(newline="", encoding="utf-8") as file:
        return [row | {"path": str(manifest.parent / row["path"])} for row in csv.DictReader(file)]


def test_the_papers_pipeline_on_its_protocol(corpora):
    settings = {"recipe": "gmm-slpmk", "components": 512, "levels": 3}
    result = utterkin.evaluate(
        corpora / "emodb/paper.csv", label="emotion", fold_column="fold", **settings
    )
    assert (result.recordings, result.skipped) == (493, ())
    assert result.accuracy >= 0.78


def test_the_default_on_the_emotions_of_unheard_actors(corpora):
    result = utterkin.evaluate(corpora / "emodb/all.csv", label="emotion", folds=2)
    assert result.group == "speaker"
    assert result.uar >= 0.72


def test_the_default_on_a_fifth_of_the_voices(corpora):
    enrolled, tested = (rows_of(corpora / f"voices122/{name}.csv") for name in ("train", "test"))
    people = sorted({row["speaker"] for row in enrolled})[::5]
    result = utterkin.evaluate(
        [row for row in enrolled if row["speaker"] in people],
        test=[row for row in tested if row["speaker"] in people],
        label="speaker",
    )
    assert result.accuracy >= 0.93
    assert result.eer <= 0.04
