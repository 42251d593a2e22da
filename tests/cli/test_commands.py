import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import COMMAND, run
from toy_corpus import GLIDES, QUICK, column, write_manifest, write_sound

import utterkin

AWKWARD = {"fall": "=1+1", "level": "[bold red]x[/]", "rise": "\x1b[2Jup"}


@pytest.fixture(scope="module")
def folder(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    write_manifest(folder / "toy.csv", toy)
    write_manifest(folder / "faulty.csv", [*toy, toy[0] | {"path": "junk.wav"}])
    write_sound(folder / "silent.wav", np.zeros(8000))
    (folder / "junk.wav").write_text("not audio")
    (folder / "quick.toml").write_text(QUICK.to_toml())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert run("train", "toy.csv", "--recipe", "quick.toml", "-o", "toy.utterkin").status == 0
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def evaluate(data, *arguments):
    return run("evaluate", data, "--recipe", "quick.toml", "--folds", 2, *arguments)


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_evaluate_prints_one_json_document_and_warns_on_stderr():
    done = evaluate("faulty.csv", "--json")
    found = done.json
    assert done.status == 0
    assert found["classes"] == list(GLIDES)
    assert found["recordings"] == np.sum(found["confusion"]) == 54
    for name in ("accuracy", "uar"):
        low, high = found["interval"][name]
        assert 0.8 <= low <= found[name] <= high <= 1
    assert 0 < found["calibration_error"] < 0.3
    assert [each["path"] for each in found["skipped"]] == ["junk.wav"]
    assert f"junk.wav: {found['skipped'][0]['reason']}" in done.err


def test_evaluate_tells_a_person_what_the_figure_means():
    done = evaluate("faulty.csv")
    for phrase in ("54 recordings (1 skipped)", "grouped by speaker", "UAR", "95% interval"):
        assert phrase in done.words
    for phrase in ("Majority baseline", "33.3%", "Over folds", "Recall", "measures a new speaker"):
        assert phrase in done.words


def test_speakers_and_numbers_get_their_own_figures(toy, folder):
    assert {"eer", "min_dcf"} <= evaluate("toy.csv", "--label", "speaker", "--json").json.keys()
    assert "minDCF" in evaluate("toy.csv", "--label", "speaker").out
    assert "eer" not in evaluate("toy.csv", "--label=speaker", "--task=classes", "--json").json
    write_manifest(folder / "rated.csv", [row | {"label": GLIDES[row["label"]]} for row in toy])
    assert {"ccc", "mae"} <= evaluate("rated.csv", "--regress", "--json").json.keys()
    assert "CCC" in evaluate("rated.csv", "--regress").out


def test_many_classes_are_summed_up(toy, folder):
    write_manifest(folder / "many.csv", [row | {"label": at % 27} for at, row in enumerate(toy)])
    assert "Lowest recall" in evaluate("many.csv").out
    assert "smallest of 27 classes" in run("check", "many.csv").words


def test_evaluate_writes_each_answer_with_its_truth_group_and_fold(toy, folder):
    evaluate("faulty.csv", "--predictions", "answers.csv")
    *rows, skipped = read_csv(folder / "answers.csv")
    assert [[r["path"], r["true"], r["group"]] for r in rows] == [list(r.values()) for r in toy]
    assert set(column(rows, "fold")) == {"1", "2"}
    assert all(row["label"] == max(GLIDES, key=lambda c: float(row[f"p_{c}"])) for row in rows)
    assert (skipped["status"], skipped["label"], skipped["p_fall"]) == ("error", "", "")


def test_compare_gives_a_cell_for_each_setting():
    command = "compare toy.csv --recipes cb-slpmk,fisher --components 4 --levels 1,2 --folds 2"
    cells = run(*command.split(), "--json").json
    expected = {("cb-slpmk", 4, 1), ("cb-slpmk", 4, 2), ("fisher", 4, None)}
    assert {(c["recipe"], c["components"], c["levels"]) for c in cells} == expected
    assert run(*command.split()).out.count("cb-slpmk") == 2


def test_predict_gives_an_entry_for_each_input_and_fails_only_on_an_error(unheard, folder):
    inputs = [unheard[0]["path"], "silent.wav", "junk.wav"]
    assert run("predict", "toy.utterkin", *inputs[:2]).status == 0
    done = run("predict", "toy.utterkin", *inputs, "--json", "-o", "labels.csv")
    assert done.status == 1
    assert {tuple(e) for e in done.json} == {("path", "status", "label", "probabilities", "reason")}
    assert column(done.json, "label") == ["fall", None, None]
    for entries in (done.json, read_csv(folder / "labels.csv")):
        assert column(entries, "path") == inputs
        assert column(entries, "status") == ["ok", "silent", "error"]


def test_info_shows_the_classes_and_the_weights():
    facts, words = run("info", "toy.utterkin", "--json").json, run("info", "toy.utterkin").words
    assert "fall (18), level (18), rise (18)" in words
    assert f"fisher {facts['views'][0]['weight']:.1%}" in words


def test_check_fails_only_on_a_file_that_cannot_be_read(toy, folder):
    clean, faulty = run("check", "toy.csv"), run("check", "faulty.csv")
    assert (clean.status, faulty.status) == (0, 1)
    assert "fall 18 6" in clean.words
    assert "junk.wav" in faulty.out
    write_manifest(folder / "quiet.csv", [*toy, toy[0] | {"path": "silent.wav"}])
    done = run("check", "quiet.csv", "--json")
    assert (done.status, done.json["silent"]) == (0, ["silent.wav"])


def test_formulas_markup_and_escapes_stay_text(toy, folder):
    rows = [row | {"label": AWKWARD[row["label"]]} for row in toy]
    write_manifest(folder / "awkward.csv", [*rows, rows[0] | {"path": "=\x1b[1m.wav"}])
    for done in (
        run("check", "awkward.csv"),
        evaluate("awkward.csv", "--predictions", "awkward-answers.csv"),
        run("train", "awkward.csv", "--recipe", "quick.toml", "-o", "awkward.utterkin"),
        run("predict", "awkward.utterkin", "awkward.csv"),
    ):
        assert "\x1b" not in done.out + done.err
        assert all(text in done.out for text in ("=1+1", "[bold red]x[/]", r"\x1b[2Jup"))
    written = read_csv(folder / "awkward-answers.csv")
    assert written[0]["true"] == "'=1+1"
    assert written[-1]["path"] == r"'=\x1b[1m.wav"
    entries = run("predict", "awkward.utterkin", "awkward.csv", "--json").json
    assert set(entries[0]["probabilities"]) == set(AWKWARD.values())


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("evaluate", 2, "DATA"),
        ("evaluate toy.csv --speed 2", 2, "--speed"),
        ("evaluate toy.csv --folds 1", 2, "from 2"),
        ("evaluate toy.csv --jobs 0", 2, "1 or more"),
        ("evaluate toy.csv --recipe best", 2, "no recipe 'best'"),
        ("evaluate toy.csv --predictions toy.csv", 2, "would replace"),
        ("compare toy.csv --components 4,x", 2, "whole numbers"),
        ("train toy.csv -o silent.wav", 2, "would replace"),
        ("predict toy.utterkin silent.wav --false-accept 0.1", 2, "model of speakers"),
        ("predict a.utterkin a.wav -o toy.utterkin", 2, "would replace a model"),
        ("evaluate toy.csv --report toy.utterkin", 2, "would replace a model"),
        ("evaluate toy.csv --report report.pdf", 2, "would not be a PDF"),
        ("enroll toy.utterkin absent/a.flac silent.wav", 2, "name before"),
        ("evaluate toy.utterkin", 1, "toy.utterkin is a model"),
        ("search toy.utterkin silent.wav", 1, "is a model, not an index"),
        ("evaluate absent.csv", 1, "absent.csv"),
        ("evaluate toy.csv --label mood", 1, "no column 'mood'"),
        ("train toy.csv -o absent/model", 1, "no folder absent"),
        ("predict silent.wav toy.utterkin", 1, "silent.wav is not an utterkin model"),
        ("info absent.utterkin --json", 1, "absent.utterkin"),
    ],
)
def test_a_mistake_is_a_message_and_an_exit_status(command, status, message):
    done = run(*command.split())
    assert (done.status, done.out) == (status, "")
    assert message in done.err


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "scipy", "sklearn", "rich", "av"}
    assert "evaluate" in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_a_run_without_waiting_for_its_workers(folder):
    script = """
import os, signal, threading
from utterkin.cli import main
from utterkin.frames import extraction
once = threading.Lock()
def interrupted(*_):
    once.acquire()
    os.kill(os.getpid(), signal.SIGINT)
    once.acquire()
signal.signal(signal.SIGINT, signal.default_int_handler)
extraction.window_rows = interrupted
main()
"""
    earlier = (folder / "toy.utterkin").read_bytes()
    command = [sys.executable, "-c", script, "train", "toy.csv", "-o", "toy.utterkin", "--no-cache"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.strip()) == (128 + signal.SIGINT, "")
    assert (folder / "toy.utterkin").read_bytes() == earlier


def test_a_reader_that_has_left_causes_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "info", "toy.utterkin"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert b"Error" not in done.stderr
    assert done.returncode == 1


def test_peoples_own_files_are_never_replaced(toy, tmp_path):
    model, audio = tmp_path / "model", toy[0]["path"]
    utterkin.train(toy, label="speaker", recipe=QUICK).save(model)
    for command, name in (("timeline", "a.TextGrid"), ("timeline", "a.csv"), ("predict", "b.csv")):
        path = tmp_path / name
        assert [run(command, model, audio, "-o", path).status for _ in range(2)] == [0, 0]
        path.write_text("path;emotion\n")
        assert run(command, model, audio, "-o", path).status == 2
        assert path.read_text() == "path;emotion\n"
    assert run("predict", model, audio, "-o", tmp_path / "a.xlsx").status == 2
    run("predict", model, audio, "-o", tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())[0]["path"] == audio
    assert "name before their recordings" in run("enroll", model, audio, toy[1]["path"]).err


def test_speaker_means_the_speaker_column_by_any_usual_name(toy):
    rows = [{"path": row["path"], "Speaker ID": row["speaker"]} for row in toy]
    assert len(utterkin.train(rows, label="speaker", recipe=QUICK).classes) == 6


def test_an_index_or_notes_are_not_written_over_but_an_earlier_output_is(toy, tmp_path):
    index, notes, labels = (tmp_path / name for name in ("an.index", "notes.txt", "labels.txt"))
    sound = toy[0]["path"]
    utterkin.index([row["path"] for row in toy[:9]], index)
    notes.write_text("1. Ask about the microphone")
    assert "would replace an index" in run("train", "toy.csv", "-o", index).err
    assert "is an index, not a model" in run("info", index).err
    assert "would replace text" in run("timeline", "toy.utterkin", sound, "-o", notes).err
    for _ in range(2):
        assert run("timeline", "toy.utterkin", sound, "-o", labels).status == 0


def test_a_file_that_fails_while_it_is_resampled_leaves_nothing_on_stderr(tmp_path):
    whole = write_sound(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 0.1, 50_000), 44100)
    (tmp_path / "cut.wav").write_bytes(Path(whole).read_bytes()[:60_000])
    command = [sys.executable, "-m", "utterkin", "predict", "toy.utterkin", tmp_path / "cut.wav"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "truncated" in done.stdout and done.stderr == ""
