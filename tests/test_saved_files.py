"""Models and indexes of every format version still open, and give the answers that they gave."""

import json
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from saved_answers import answers

from utterkin.foundations import archive
from utterkin.tasks.search import index_file


@pytest.mark.parametrize(
    "version", range(1, max(archive.FORMAT_VERSION, index_file.FORMAT_VERSION) + 1)
)
def test_saved_files_answer_as_they_did(version, tmp_path):
    folder = shutil.copytree(Path(__file__).parent / f"saved/format-{version}", tmp_path / "saved")
    expected = json.loads((folder / "answers.json").read_text())
    for question, found in answers(folder).items():
        assert_allclose(found, expected[question], atol=0.01, err_msg=question)
