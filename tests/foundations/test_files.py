import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from utterkin.foundations.errors import UtterkinError
from utterkin.foundations.files import check_writable, replacing, write_text

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and files")


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "model"
    path.write_text("earlier")
    return path


def test_ctrl_c_leaves_the_earlier_file_and_no_draft(earlier):
    with pytest.raises(KeyboardInterrupt), replacing(earlier) as file:
        file.write(b"later")
        raise KeyboardInterrupt
    assert earlier.read_text() == "earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_kill_leaves_the_earlier_file(earlier):
    script = """
import os, signal, sys
from utterkin.foundations.files import replacing
with replacing(sys.argv[1]) as file:
    file.write(bytes(2**20))
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script, earlier]).returncode == -signal.SIGKILL
    assert earlier.read_text() == "earlier"


def test_a_link_and_the_permissions_are_kept(earlier):
    link = earlier.with_name("link")
    link.symlink_to(earlier)
    earlier.chmod(0o640)
    write_text(link, "later")
    assert link.is_symlink()
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777) == ("later", 0o640)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_text(pipe, "rows")
        assert reader.read() == b"rows"
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("name", "reason"),
    [(".", "it is a folder"), ("a/b", "no folder"), ("x" * 300, "too long"), ("link", "No such")],
    ids=["folder", "no folder", "long", "link to nowhere"],
)
def test_an_impossible_output_is_refused_with_the_reason(tmp_path, name, reason):
    (tmp_path / "link").symlink_to(tmp_path / "a" / "b")
    with pytest.raises(UtterkinError, match=reason):
        check_writable(tmp_path / name)


@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o555, 0o666), (0o777, 0o444)])
def test_replacing_needs_both_the_file_and_its_folder(folder_mode, file_mode):
    script = """
import os, sys
from utterkin.foundations.files import check_writable
if os.getuid() == 0:
    os.setuid(65534)  # Root may write anywhere.
check_writable(sys.argv[1])
"""
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        path = Path(folder, "model")
        path.touch()
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)
        done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert f"cannot write {path}: permission denied.".lower() in done.stderr.lower()


def test_checking_changes_nothing(earlier):
    modified = earlier.stat().st_mtime_ns
    check_writable(earlier)
    check_writable(earlier.with_name("new"))
    assert list(earlier.parent.iterdir()) == [earlier]
    assert (earlier.read_text(), earlier.stat().st_mtime_ns) == ("earlier", modified)
