import os
import re
import subprocess

from command_line import COMMAND

from utterkin.cli.demo import CORPUS


def test_the_demo_learns_its_corpus_and_leaves_no_files(tmp_path):
    places = dict.fromkeys(("HOME", "TMPDIR", "UTTERKIN_CACHE"), str(tmp_path))
    done = subprocess.run(
        [*COMMAND, "demo"], cwd=tmp_path, env=os.environ | places, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "synthetic" in done.stdout
    assert 65 < float(re.search(r"^UAR +([\d.]+)%", done.stdout, re.M)[1]) < 100
    assert len(re.findall(r"^new/(\w+)\.opus +\1 ", done.stdout, re.M)) >= 3
    assert done.stdout.split("\n")[-2].split()[:2] == ["utterkin", "evaluate"]
    assert not list(tmp_path.iterdir())


def test_the_corpus_stays_small():
    assert sum(file.stat().st_size for file in CORPUS.rglob("*.opus")) < 2**20
