import shutil

import pytest
from docs.furniture import furnish


@pytest.fixture(scope="session")
def furniture(tmp_path_factory):
    return furnish(tmp_path_factory.mktemp("furniture"))


@pytest.fixture
def furnished(furniture, tmp_path, monkeypatch):
    """The working folder, with a copy of every file that the manual names."""
    monkeypatch.chdir(shutil.copytree(furniture, tmp_path / "furnished"))
