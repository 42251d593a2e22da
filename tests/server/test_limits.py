import gc
import socket
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from toy_corpus import RATE, write_sound

from utterkin.input.audio import streams as audio
from utterkin.server import hearing
from utterkin.server.answers import Answers

FORM = {"content-type": "multipart/form-data; boundary=b"}
OPENING = b'--b\r\nContent-Disposition: form-data; name="audio"; filename="a"\r\n\r\n'


def head(length):
    lines = ["POST /predict HTTP/1.1", "Host: localhost", f"Content-Length: {length}"]
    return "\r\n".join([*lines, f"Content-Type: {FORM['content-type']}", "", ""]).encode()


def connect(client):
    return socket.create_connection((client.base_url.host, client.base_url.port), timeout=30)


def test_a_stated_size_is_refused_before_the_body(serve):
    with connect(serve(megabytes=1)) as connection:
        connection.sendall(head(10**6 + 1))
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_chunked_body_is_counted(serve):
    chunks = iter([OPENING, *[bytes(10**5)] * 30])
    reply = serve(megabytes=1).post("/predict", content=chunks, headers=FORM)
    assert "content-length" not in reply.request.headers
    assert reply.status_code == 413
    assert "1 MB" in reply.json()["reason"]


def test_decoding_stops_at_the_limit(serve, tmp_path, monkeypatch):
    decoded = []

    def counted(recording):
        for block in audio.blocks(recording):
            decoded.append(len(block))
            yield block

    monkeypatch.setattr(hearing, "blocks", counted)
    content = Path(write_sound(tmp_path / "a.flac", np.zeros(600 * RATE, np.int16))).read_bytes()
    reply = serve(seconds=5).post("/timeline", files={"audio": content})
    assert len(content) < 10**5
    assert reply.status_code == 413
    assert "5 s" in reply.json()["reason"]
    assert sum(decoded) < 60 * RATE


@pytest.mark.parametrize("limits", [{"stall_s": 0.5}, {"upload_s": 0.5, "stall_s": 60}])
def test_a_slow_upload_gives_up_its_place(serve, sound, limits):
    client = serve(requests=1, **limits)
    with connect(client) as connection:
        connection.sendall(head(1000) + OPENING)
        assert connection.makefile("rb").read().startswith(b"HTTP/1.1 408")
    assert client.post("/predict", files={"audio": sound}).status_code == 200


@pytest.mark.parametrize("sent", [b"", head(1)[:30], head(10**9) + OPENING])
def test_a_connection_that_never_finishes_is_closed(serve, sent):
    with connect(serve(stall_s=0.3)) as connection:
        connection.sendall(sent)
        assert connection.makefile("rb").read()[:12] in (b"", b"HTTP/1.1 413")


def test_a_full_queue_refuses_work_and_still_answers_health(serve, model, sound):
    started, release = threading.Semaphore(0), threading.Event()

    class Held(Answers):
        def prediction(self, heard, *, explain):
            started.release()
            release.wait(60)
            return super().prediction(heard, explain=explain)

    client = serve(Held(model), requests=2)

    def predict():
        return client.post("/predict", files={"audio": sound})

    with ThreadPoolExecutor(2) as pool:
        held = [pool.submit(predict) for _ in range(2)]
        assert all(started.acquire(timeout=60) for _ in held)
        refused, health = predict(), client.get("/health")
        release.set()
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert health.json() == {"status": "ok"}
    assert [reply.status_code for reply in (*(each.result() for each in held), predict())] == [
        200
    ] * 3


@pytest.mark.parametrize("share", [1, 0.5], ids=["answered", "refused"])
def test_audio_does_not_wait_for_the_garbage_collector(client, sound, monkeypatch, share):
    seen = []

    def watched(recording):
        seen.append(weakref.ref(recording))
        return audio.blocks(recording)

    monkeypatch.setattr(hearing, "blocks", watched)
    gc.disable()
    try:
        client.post("/predict", files={"audio": sound[: int(share * len(sound))]})
        assert [recording() for recording in seen] == [None]
    finally:
        gc.enable()
