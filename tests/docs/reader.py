"""Someone who follows a page from its top, in the working folder.

A page runs as it is written, but for what belongs to its reader's site. Any scheduler is a local
cluster, any server listens on a free loopback port that curl is sent to, and any encoder is the
smallest Whisper.
"""

import doctest
import logging
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import pairwise
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from command_line import run
from docs.furniture import interview
from toy_corpus import vowel

import utterkin

_OUTPUT_FLAGS = ("-o", "--output", "--report", "--predictions")


class Reader(ExitStack):
    def __init__(self):
        super().__init__()
        self._port = self._token = None
        # Dataclasses look their annotations up in a module that can be imported.
        self._program = ModuleType("readers_program")
        sys.modules[self._program.__name__] = self._program
        self.callback(sys.modules.pop, self._program.__name__, None)
        stereo = np.repeat(interview(), 3)[:, None] * [1, 1]
        self._program.microphone = np.array_split(stereo, 50)
        self._program.samples = vowel(0, 0, 300)

    def follow(self, example):
        step = getattr(self, f"_follow_{example.kind}", None)
        assert step, f"Nothing runs a block of the kind {example.kind!r}"
        step(example)

    def _follow_python(self, example):
        with _every_recording_used():
            exec(compile(example.text, "<the page's example>", "exec"), vars(self._program))

    def _follow_pycon(self, example):
        test = doctest.DocTestParser().get_doctest(example.text, vars(self._program), "", "", 0)
        failed, attempted = doctest.DocTestRunner(verbose=False).run(test)
        assert attempted and not failed

    def _follow_toml(self, example):
        """A recipe, which a comment on its first line names."""
        name = re.match(r"# (\S+\.toml)\n", example.text)
        assert name, "A recipe must begin with its file's name, in a comment"
        Path(name[1]).write_text(example.text, encoding="utf-8")
        utterkin.find_recipe(name[1])

    def _follow_csv(self, example):
        Path("shown.csv").write_text(example.text, encoding="utf-8")
        assert utterkin.check("shown.csv").usable == len(example.text.splitlines()) - 1

    def _follow_command(self, example):
        program, *arguments = example.words
        assert program in ("utterkin", "curl"), f"Nothing runs {program}"
        if program == "curl":
            printed = self._curl(arguments)
            assert example.output or '"status": "ok"' in printed, printed
        elif example.output.startswith("error:"):
            outcome = run(*arguments)
            assert outcome.status in (1, 2), outcome
            printed = outcome.err
        else:
            printed = self._utterkin(arguments)
        shown, printed = example.output.strip(), printed.strip()
        if shown and not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
            raise AssertionError(f"The page shows\n{shown}\nbut the output is\n{printed}")

    def _utterkin(self, arguments):
        redirected = None
        if arguments[-2:-1] == [">"]:
            *arguments, _, redirected = arguments
        assert not any(re.match(r"--[\w-]+=", each) for each in arguments), "Use a space, not ="
        following = dict(pairwise(arguments))
        if "--scheduler" in following:
            arguments[arguments.index("--scheduler") + 1] = self._cluster()
        if "--encoder" in following:
            _stand_in_for(following["--encoder"])
        with self._serving() if arguments[0] == "serve" else nullcontext():
            outcome = run(*arguments)
        assert outcome.status == 0, outcome.err
        assert "Skipped" not in outcome.err, outcome.err
        for flag in following.keys() & _OUTPUT_FLAGS:
            assert Path(following[flag]).stat().st_size
        if redirected:
            Path(redirected).write_text(outcome.out, encoding="utf-8")
        if token := re.search(r"#token=(\S+)", outcome.out):
            self._token = token[1]
            return outcome.out.replace(self._token, "TOKEN")
        return outcome.out

    def _cluster(self):
        import distributed

        cluster = distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        )
        return self.enter_context(cluster).scheduler_address

    @contextmanager
    def _serving(self):
        """`serve` is told that it has the address it asked for, and leaves its server running."""
        import uvicorn

        from utterkin.server import listening

        serve, listener = uvicorn.Server.run, self.enter_context(listening.listen("127.0.0.1", 0))
        self._port = listener.getsockname()[1]

        def pretend_to_listen(host, port):
            return nullcontext(SimpleNamespace(getsockname=lambda: (host, port)))

        def serve_in_background(server, _):
            thread = threading.Thread(target=serve, args=(server, [listener]))
            thread.start()
            self.callback(thread.join)
            self.callback(setattr, server, "should_exit", True)

        with (
            mock.patch.object(listening, "listen", pretend_to_listen),
            mock.patch.object(uvicorn.Server, "run", serve_in_background),
            mock.patch.object(socket, "gethostname", lambda: "lab"),
            mock.patch.dict(os.environ, UTTERKIN_TOKEN=""),
        ):
            yield

    def _curl(self, arguments):
        assert self._port, "No server has been started"
        if not shutil.which("curl"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("curl is not on PATH")
        only_ours = ["--disable", "--noproxy", "*", "--connect-to", f"::127.0.0.1:{self._port}"]
        arguments = [each.replace("TOKEN", self._token or "") for each in arguments]
        command = ["curl", *only_ours, "--silent", "--show-error", *arguments]
        return subprocess.check_output(command, text=True, timeout=60)


def _stand_in_for(encoder):
    """A folder of an encoder's name is taken before the hub's model."""
    from utterkin.frames.encoder.checkpoints import find_checkpoint

    if not Path(encoder).exists():
        shutil.copytree(find_checkpoint("openai/whisper-tiny"), encoder, copy_function=os.symlink)


@contextmanager
def _every_recording_used():
    """The library answers for a missing file, or skips it, where a command would fail."""

    def strict(method):
        def call(*arguments, **options):
            found = method(*arguments, **options)
            assert all(each.status in ("ok", "unknown") for each in found), found
            return found

        return call

    def refuse_skipping(record):
        assert "Skipped" not in record.getMessage(), record.getMessage()
        return True

    model, index = utterkin.Model, utterkin.Index
    with (
        mock.patch.multiple(model, predict=strict(model.predict), verify=strict(model.verify)),
        mock.patch.object(index, "search", strict(index.search)),
        mock.patch.object(logging.getLogger("utterkin"), "filters", [refuse_skipping]),
    ):
        yield
