import errno
import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from utterkin.foundations.errors import UsageError
from utterkin.frames.cache import open_cache

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")

WORKER = """
import itertools, sys
import numpy as np
from utterkin.frames.cache import open_cache
cache = open_cache()
for turn in itertools.islice(itertools.count(), int(sys.argv[1])):
    cache.put(str(turn % 150), {"x": np.full(2500, turn % 150, np.float32)})
    found = cache.get(str(turn * 7 % 150))
    assert found is None or (found["x"] == turn * 7 % 150).all()
    if turn == 20:
        print("busy", flush=True)
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UTTERKIN_CACHE", str(tmp_path))
    monkeypatch.setenv("UTTERKIN_CACHE_GB", "0.001")
    return open_cache()


def entry(value):
    return {"x": np.full(2500, value, np.float32)}


def worker(turns):
    return subprocess.Popen([sys.executable, "-c", WORKER, str(turns)], stdout=subprocess.PIPE)


def size(cache):
    return sum(path.stat().st_size for path in cache.folder.iterdir())


def whole_entries(cache):
    found = {key: cache.get(str(key)) for key in range(150)}
    assert all((arrays["x"] == key).all() for key, arrays in found.items() if arrays)
    return sum(arrays is not None for arrays in found.values())


shapes = arrays.array_shapes(min_dims=0, min_side=0)


@given(st.text(), st.dictionaries(st.text(), arrays.arrays(arrays.scalar_dtypes(), shapes)))
def test_what_is_put_comes_back(key, values):
    cache = open_cache()
    cache.put(key, {name: array.T for name, array in values.items()})
    found = pickle.loads(pickle.dumps(cache)).get(key)
    assert list(found) == list(values)
    for name, array in values.items():
        np.testing.assert_array_equal(found[name], array.T, strict=True)


def test_objects_are_refused(cache):
    with pytest.raises(TypeError, match="plain values"):
        cache.put("key", {"x": np.array([{}])})


def test_any_damage_is_a_miss_and_can_be_mended(cache):
    assert cache.get("key") is None
    cache.put("key", {"x": np.arange(4)})
    (path,) = cache.folder.iterdir()
    whole = path.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 16]) + whole[i + 1 :] for i in range(len(whole))]
    for damaged in [*flipped, *(whole[:i] for i in range(len(whole))), bytes(len(whole))]:
        path.write_bytes(damaged)
        assert cache.get("key") is None
    cache.put("key", entry(1))
    assert cache.get("key")["x"][0] == 1


def test_the_bound_holds_throughout_a_run(cache):
    for key in range(300):
        cache.put(str(key), entry(key))
        assert size(cache) <= 1e6
    cache.put("too large", {"x": np.zeros(10**6)})
    assert 0.85e6 < size(cache) <= 1e6


def test_the_least_recently_used_go_first(cache, monkeypatch):
    for key in range(4):
        before = set(cache.folder.iterdir())
        cache.put(str(key), entry(key))
        (path,) = set(cache.folder.iterdir()) - before
        os.utime(path, (key, key))
    cache.get("0")
    monkeypatch.setenv("UTTERKIN_CACHE_GB", "0.000025")
    open_cache().trim()
    assert [key for key in "0123" if cache.get(key)] == ["0", "3"]


def test_only_our_own_files_are_deleted(cache, tmp_path):
    theirs = [tmp_path / "take.wav", cache.folder / "notes.utterkin", cache.folder / ("a" * 40)]
    abandoned = cache.folder / f"{'a' * 40}.utterkin.{'b' * 12}"
    for path in [*theirs, abandoned]:
        path.write_bytes(b"old")
        os.utime(path, (0, 0))
    cache.trim()
    assert not abandoned.exists()
    for key in range(150):
        cache.put(str(key), entry(key))
    assert all(path.exists() for path in theirs)


@posix
def test_entries_are_private(cache):
    cache.put("key", entry(0))
    assert [p.stat().st_mode & 0o77 for p in (cache.folder, *cache.folder.iterdir())] == [0, 0]


@posix
def test_a_write_that_runs_out_of_room_keeps_the_earlier_entry(cache):
    import resource

    cache.put("key", entry(1))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        cache.put("key", entry(2))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert cache.get("key")["x"][0] == 1 and len(list(cache.folder.iterdir())) == 1


def test_a_folder_that_vanishes_is_no_error(cache):
    cache.folder.rmdir()
    cache.put("key", entry(0))
    cache.trim()
    assert cache.get("key") is None


def test_there_is_no_cache_where_none_can_be_made(tmp_path, monkeypatch):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    (tmp_path / "file").touch()
    monkeypatch.setenv("UTTERKIN_CACHE", str(tmp_path / "file"))
    assert open_cache() is None
    monkeypatch.setenv("UTTERKIN_CACHE", str(tmp_path / "new"))
    monkeypatch.setattr(Path, "mkdir", read_only)
    assert open_cache() is None


def test_the_default_is_in_the_user_cache_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("UTTERKIN_CACHE")
    monkeypatch.setenv("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", str(tmp_path))
    assert open_cache().folder.parent == tmp_path / "utterkin"


def test_a_bound_of_zero_turns_the_cache_off(monkeypatch):
    monkeypatch.setenv("UTTERKIN_CACHE_GB", "0")
    assert open_cache() is None


@pytest.mark.parametrize("text", ["4GB", "-1", "nan", "inf"])
def test_a_bad_bound_is_named(monkeypatch, text):
    monkeypatch.setenv("UTTERKIN_CACHE_GB", text)
    with pytest.raises(UsageError, match=f"UTTERKIN_CACHE_GB.*{text}"):
        open_cache()


def test_two_processes_share_one_cache(cache):
    with worker(1500) as first, worker(1500) as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert whole_entries(cache) > 50 and size(cache) <= 1e6


def test_a_kill_leaves_whole_entries(cache):
    for delay_s in 0, 0.003, 0.02:
        with worker(10**9) as process:
            line = process.stdout.readline()
            time.sleep(delay_s)
            process.kill()
        assert line.startswith(b"busy") and whole_entries(cache) > 20
