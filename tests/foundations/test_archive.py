import io
import json
import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from utterkin.foundations import archive
from utterkin.foundations.arrays import Floats
from utterkin.foundations.errors import ModelFileError


@dataclass(frozen=True)
class Sample:
    name: str
    table: Floats


SAMPLE = Sample("é", np.arange(12.0).reshape(3, 4))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("archive") / "saved.utterkin"


def rewrite(path, changes, *, sealed=True, compression=zipfile.ZIP_STORED, **header):
    """SAMPLE with other members or header fields, as another program might have written it."""
    archive.write(path, "model", SAMPLE)
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()} | changes
    header = json.loads(members.pop("utterkin.json")) | header
    with zipfile.ZipFile(path, "w", compression) as new:
        for name, content in members.items():
            new.writestr(name, content)
        seal = {"seal": archive._seal(new)} if sealed else {}
        new.writestr("utterkin.json", json.dumps(header | seal))


def refusal(path):
    with pytest.raises(ModelFileError, match=path.name) as caught:
        archive.read(path, "model", Sample)
    return str(caught.value)


@given(
    name=st.text(),
    table=arrays.arrays(
        st.sampled_from(["f4", "f8", ">f8", "i8", "?"]), arrays.array_shapes(min_dims=0, min_side=0)
    ),
)
def test_a_value_comes_back_as_it_was(path, name, table):
    archive.write(path, "model", Sample(name, table.T))
    found = archive.read(path, "model", Sample)
    assert found.name == name
    np.testing.assert_array_equal(found.table, table.T, strict=True)


def test_the_file_is_a_plain_zip_with_the_same_bytes_each_time(path):
    archive.write(path, "model", SAMPLE)
    first = path.read_bytes()
    archive.write(path, "model", SAMPLE)
    assert path.read_bytes() == first
    with np.load(path, allow_pickle=False) as members:
        np.testing.assert_array_equal(members["0"], SAMPLE.table)


def test_a_repacked_file_is_still_read(path):
    rewrite(path, {}, sealed=False, compression=zipfile.ZIP_DEFLATED)
    assert archive.read(path, "model", Sample).name == SAMPLE.name


@pytest.mark.parametrize("content", [b"", b"RIFF", pickle.dumps({}), b"PK\5\6" + bytes(18)])
def test_a_foreign_file_is_refused_by_name(path, content):
    path.write_bytes(content)
    assert "not an utterkin model" in refusal(path)


def test_a_missing_file_or_a_folder_is_refused_by_name(tmp_path):
    assert "Cannot open" in refusal(tmp_path / "absent")
    assert "Cannot open" in refusal(tmp_path)


def test_another_kind_of_archive_says_what_it_holds(path):
    archive.write(path, "index", SAMPLE)
    assert "index" in refusal(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    rewrite(path, {}, version=archive.FORMAT_VERSION + 1)
    assert "Upgrade" in refusal(path)


def test_an_edited_member_is_noticed(path):
    rewrite(path, {"values.json": '{"name": "x", "table": {"$array": 0}}'}, sealed=False)
    assert "damaged" in refusal(path)


def test_a_file_that_unpacks_past_the_limit_is_neither_read_nor_written(path, monkeypatch):
    rewrite(path, {"1.npy": bytes(2**21)}, compression=zipfile.ZIP_DEFLATED)
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 2**20)
    assert path.stat().st_size < 2**14
    assert "limit" in refusal(path)
    with pytest.raises(ModelFileError, match="limit"):
        archive.write(path, "model", Sample("", np.zeros(2**18)))


@pytest.mark.parametrize("shape", [(2**40,), (-1,), (1,)])
def test_an_array_whose_header_is_false_is_refused(path, shape):
    member = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(member, header)
    rewrite(path, {"0.npy": member.getvalue() + bytes(16)})
    assert "damaged" in refusal(path)


def test_a_pickled_array_is_not_run(path, tmp_path):
    class Marking:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    member = io.BytesIO()
    np.save(member, np.array([Marking()]), allow_pickle=True)
    rewrite(path, {"0.npy": member.getvalue()})
    assert "damaged" in refusal(path)
    assert not (tmp_path / "ran").exists()


def test_a_flipped_byte_or_cut_is_refused_or_harmless(path):
    archive.write(path, "model", SAMPLE)
    whole, refused = path.read_bytes(), 0
    for at in range(0, len(whole), 5):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                found = archive.read(path, "model", Sample)
            except ModelFileError:
                refused += 1
            else:
                assert (found.name, found.table.tolist()) == (SAMPLE.name, SAMPLE.table.tolist())
    assert refused > 1.5 * len(whole) / 5
