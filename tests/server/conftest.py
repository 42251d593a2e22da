import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
from toy_corpus import QUICK

import utterkin
from utterkin.server.answers import Answers
from utterkin.server.app import application
from utterkin.server.limits import Limits
from utterkin.server.listening import http_server, listen, url_of


@pytest.fixture(scope="session")
def model(toy):
    return utterkin.train(toy, recipe=QUICK)


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "glides.utterkin"
    model.save(path)
    return path


@pytest.fixture
def sound(unheard):
    return Path(unheard[0]["path"]).read_bytes()


@contextmanager
def _serving(answers, limits, token):
    server = http_server(application(answers, limits, token, jobs=2), limits.stall_s)
    with listen("127.0.0.1", 0) as listener:
        url = url_of(*listener.getsockname())
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve(model):
    """Starts a server on loopback, with these limits, and gives a client of it."""
    with ExitStack() as stack:

        def start(answers=None, token=None, **limits):
            return stack.enter_context(_serving(answers or Answers(model), Limits(**limits), token))

        yield start


@pytest.fixture(scope="module")
def client(model):
    with _serving(Answers(model), Limits(), None) as client:
        yield client
