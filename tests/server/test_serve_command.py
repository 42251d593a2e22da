import asyncio
import os
import signal
import subprocess
import sys

import httpx
import pytest
import uvicorn
from command_line import COMMAND, run

from utterkin.server import access


def test_it_answers_once_ready_and_stops_quietly(model_file, sound):
    command = [*COMMAND, "serve", model_file, "--port", "0"]
    environment = os.environ | {"UTTERKIN_TOKEN": "sesame"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as server:
        try:
            ready = server.stdout.readline()
            assert ready.startswith("Ready at http://127.0.0.1:")
            with httpx.Client(base_url=ready.split()[-1], trust_env=False, timeout=60) as client:
                assert client.get("/model").status_code == 401
                client.headers["authorization"] = "Bearer sesame"
                assert client.post("/predict", files={"audio": sound}).json()["label"] == "fall"
        finally:
            server.send_signal(signal.SIGINT)
        assert server.stdout.read() == "Press Ctrl-C to stop.\n"
    assert "sesame" not in ready


def test_beyond_loopback_it_makes_a_token_and_asks_for_it(model_file, monkeypatch):
    apps = []
    monkeypatch.setattr(access, "is_loopback", lambda address: False)
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, _: apps.append(server.config.app))
    token = run("serve", model_file, "--port", 0).out.split("#token=")[1].split()[0]

    async def status(shown):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(apps[0])) as client:
            headers = {"authorization": f"Bearer {shown}"}
            return (await client.get("http://localhost/model", headers=headers)).status_code

    assert [asyncio.run(status(shown)) for shown in (token, "None")] == [200, 401]


def test_a_port_in_use(model_file, client):
    outcome = run("serve", model_file, "--port", client.base_url.port)
    assert outcome.status == 1
    assert f"Port {client.base_url.port} is in use" in outcome.err


def test_a_missing_extra(model_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    outcome = run("serve", model_file)
    assert outcome.status == 1
    assert 'pip install ".[serve]"' in outcome.err


@pytest.mark.parametrize(
    ("flag", "value", "message"),
    [
        ("--max-seconds", "nan", "positive"),
        ("--max-requests", 0, "positive"),
        ("--false-accept", 0.1, "model of speakers"),
        ("--device", "abacus", "cuda"),
    ],
)
def test_wrong_options_fail_before_it_is_ready(model_file, flag, value, message):
    outcome = run("serve", model_file, "--port", 0, flag, value)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
