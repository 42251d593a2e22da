import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from toy_corpus import QUICK, RATE, column, vowel, write_manifest, write_sound

import utterkin
from utterkin.tasks.search.index import Changes

# Kills itself in the middle of a transaction that is too large for SQLite's page cache.
KILLED_WRITER = """
import os, signal, sys, utterkin
from utterkin.tasks.search.index_file import Tables

original = getattr(Tables, sys.argv[1])

def dying(tables, *arguments):
    tables._run("PRAGMA cache_size = 1")
    original(tables, *arguments)
    os.kill(os.getpid(), signal.SIGKILL)

setattr(Tables, sys.argv[1], dying)
utterkin.index(sys.argv[2], sys.argv[3])
"""


@pytest.fixture
def folder(toy, tmp_path):
    (tmp_path / "audio").mkdir()
    for number, path in enumerate(column(toy[::9], "path")):
        shutil.copy(path, tmp_path / "audio" / f"{number}.wav")
    return tmp_path / "audio"


@pytest.fixture
def index(folder):
    return utterkin.index(folder, folder.parent / "my #1?.index", recipe=QUICK)


def best(index, query):
    return index.search(query, 1)[0].matches[0].path


def test_indexing_again_adds_updates_and_loses_nothing(index, folder):
    (folder / "0.wav").unlink()
    (folder / "1.wav").write_text("no longer audio")
    changed = write_sound(folder / "2.wav", vowel(1, 30, 0))
    new = write_sound(folder / "new.wav", vowel(1, 31, 0))
    changes = index.add([folder, new])
    assert (changes.added, changes.updated, changes.unchanged) == (1, 1, 4)
    (skipped,) = changes.skipped
    assert skipped.path.endswith("1.wav") and "earlier entry stays" in skipped.reason
    assert (best(index, changed), best(index, new)) == (changed, new)
    assert len(utterkin.index(new, index.path)) == 7


def test_files_folders_and_cuts_are_removed_even_when_gone(index, folder, tmp_path):
    long = write_sound(tmp_path / "audio-long.wav", vowel(1, 30, 0, 3))
    cuts = [{"path": long, "start": at, "end": at + 0.5} for at in range(3)]
    index.add(write_manifest(tmp_path / "cuts.csv", cuts))
    assert index.remove(write_manifest(tmp_path / "one.csv", cuts[1:2])) == Changes(removed=1)
    assert index.remove(folder / "3.wav") == Changes(removed=1)
    assert best(index, folder / "3.wav") != str(folder / "3.wav")
    assert "not in the index" in index.remove(folder / "3.wav").skipped[0].reason
    shutil.rmtree(folder)
    assert index.remove([folder]).removed == 5
    assert [entry.start for entry in index.entries()] == [None, 2]
    assert index.remove(long).removed == 2
    assert index.search(long)[0].matches == ()
    assert b"audio-long" not in index.path.read_bytes()


def test_an_open_index_sees_what_another_adds(index, folder):
    query = (vowel(1, 30, 0), RATE)
    assert Path(best(index, query)).parent == folder
    utterkin.open_index(index.path).add([query, (vowel(1, 31, 0), RATE)])
    name = best(index, query)
    assert name.startswith("<audio ") and len(index) == 8
    assert index.remove(name).removed == 1
    assert best(index, query) != name


def test_paths_hold_from_another_folder(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    made = utterkin.index(["0.wav", "../audio/0.wav", "1.wav"], "../index", recipe=QUICK)
    monkeypatch.chdir(tmp_path)
    assert len(made) == 2 and best(made, "audio/1.wav") == str(folder / "1.wav")


def test_an_index_of_one_grows_and_says_when_it_is_outgrown(folder, tmp_path, caplog):
    made = utterkin.index(folder / "0.wav", tmp_path / "index")
    assert made.add(folder).added == 5 and "A new index" in caplog.text
    assert all(best(made, path) == str(path) for path in folder.iterdir())


def test_another_similarity_is_refused(index, folder, toy):
    assert len(utterkin.index(folder, index.path, recipe=QUICK)) == 6
    for options in ({"recipe": "fisher"}, {"model": utterkin.train(toy, recipe=QUICK)}):
        with pytest.raises(utterkin.UsageError, match="recipe quick"):
            utterkin.index(folder, index.path, **options)


def test_nothing_readable_makes_no_index(tmp_path):
    with pytest.raises(utterkin.DataError, match=r"gone\.wav: there is no such file"):
        utterkin.index(tmp_path / "gone.wav", tmp_path / "index")
    assert not (tmp_path / "index").exists()


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize("step", ["create", "put"])
def test_a_kill_in_the_middle_of_writing_loses_nothing(folder, tmp_path, step):
    path, first = tmp_path / "index", str(folder / "0.wav")
    if step == "put":
        utterkin.index([first, folder / "1.wav"], path)
    killed = subprocess.run([sys.executable, "-c", KILLED_WRITER, step, folder, path])
    assert killed.returncode == -signal.SIGKILL and Path(f"{path}-journal").exists()
    if step == "put":
        survivor = utterkin.open_index(path)
        assert len(survivor) == 2 and best(survivor, first) == first
    assert len(utterkin.index(folder, path)) == 6


def change(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("PRAGMA user_version = 99", "newer utterkin"),
        ("PRAGMA application_id = 1", "not an utterkin index"),
        ("UPDATE points SET content = zeroblob(length(content))", "damaged"),
        ("UPDATE recordings SET sketches = zeroblob(length(sketches))", "damaged"),
        ("UPDATE recordings SET times = 'text'", "damaged"),
        ("UPDATE space SET content = substr(content, 1, 999)", "damaged"),
        ("DELETE FROM points", "damaged"),
    ],
)
def test_a_changed_file_is_refused_by_name(index, folder, statement, words):
    change(index.path, statement)
    with pytest.raises(utterkin.ModelFileError, match=words) as refusal:
        utterkin.open_index(index.path).search(folder / "0.wav")
    assert index.path.name in str(refusal.value)


def test_other_files_are_neither_opened_nor_replaced(index, folder, tmp_path):
    (tmp_path / "cut").write_bytes(index.path.read_bytes()[:20000])
    (tmp_path / "notes").write_text("my notes\n" * 100)
    change(tmp_path / "database", "CREATE TABLE mine (x)")
    for path in (tmp_path / name for name in ("cut", "notes", "database")):
        before = path.read_bytes()
        with pytest.raises(utterkin.ModelFileError, match=f"{path.name} is not an utterkin index"):
            utterkin.index(folder, path)
        assert path.read_bytes() == before
    with pytest.raises(utterkin.ModelFileError, match="no such file"):
        utterkin.open_index(tmp_path / "absent")
