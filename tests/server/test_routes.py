import mimetypes
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from command_line import run
from hypothesis import given
from hypothesis import strategies as st
from toy_corpus import RATE, vowel, write_manifest, write_sound

from utterkin.server import hearing
from utterkin.server.answers import Answers

UPLOADS = ("/predict", "/timeline", "/analysis")


def send(client, route, path):
    return client.post(route, files={"audio": (Path(path).name, Path(path).read_bytes())})


@pytest.fixture(scope="module")
def long_stereo(tmp_path_factory):
    parts = [vowel(glide, 6, take, 2) for take in range(8) for glide in (-1, 1)]
    left = np.concatenate([piece for part in parts for piece in (part, np.zeros(RATE))]).repeat(3)
    path = tmp_path_factory.mktemp("long") / "long.flac"
    return write_sound(path, np.column_stack([left, left[::-1]]), 3 * RATE)


@pytest.mark.parametrize("channel", [None, 2])
def test_answers_are_the_command_lines(client, model_file, long_stereo, channel):
    query, flags = (f"?channel={channel}", ["--channel", channel]) if channel else ("", [])
    (entry,) = run("predict", model_file, long_stereo, "--json", *flags).json
    assert send(client, "/predict" + query, long_stereo).json() == entry | {"path": "long.flac"}
    spans = run("timeline", model_file, long_stereo, "--json", *flags).json
    assert send(client, "/timeline" + query, long_stereo).json() == spans


def test_explanation_is_the_command_lines_without_training_files(client, model_file, unheard):
    path = unheard[0]["path"]
    why = run("predict", model_file, path, "--json", "--explain").json[0]["explanation"]
    nearest = [{"label": n["label"], "similarity": n["similarity"]} for n in why["nearest"]]
    entry = send(client, "/predict?explain=true", path).json()
    assert nearest
    assert entry["explanation"] == why | {"nearest": nearest}
    assert send(client, "/analysis", path).json()["prediction"] == entry


def test_no_reply_names_a_training_folder(client, toy, unheard):
    replies = [client.get(route) for route in ("/", "/health", "/model", "/openapi.json")]
    replies += [send(client, route + "?explain=1", unheard[0]["path"]) for route in UPLOADS]
    assert {reply.status_code for reply in replies} == {200}
    assert not any(Path(toy[0]["path"]).parent.name in reply.text for reply in replies)


@pytest.mark.parametrize(
    ("route", "suffix", "kind"),
    [
        ("/", ".html", "text/html"),
        ("/page/style.css", ".css", "text/css"),
        ("/page/main.js", ".js", "text/javascript"),
    ],
)
def test_the_page_has_its_types_whatever_the_system_says(serve, monkeypatch, route, suffix, kind):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert serve().get(route).headers["content-type"] == f"{kind}; charset=utf-8"


def test_waveform_follows_the_sound(client, tmp_path):
    loud = vowel(0, 6, 0)
    path = write_sound(tmp_path / "late.wav", np.concatenate([np.zeros_like(loud), loud]))
    waveform = send(client, "/analysis", path).json()["waveform"]
    assert waveform["seconds"] == 2 * len(loud) / RATE
    assert max(waveform["peaks"][:290]) < 0.01 < min(waveform["peaks"][310:])
    assert max(waveform["peaks"]) == 1


def test_silence_is_an_answer(client, tmp_path):
    reply = send(client, "/analysis", write_sound(tmp_path / "zeros.wav", np.zeros(RATE)))
    assert reply.status_code == 200
    assert reply.json()["prediction"]["status"] == "silent"
    assert reply.json()["timeline"] == [{"start": 0, "end": 1, "status": "silent", "label": None}]


@pytest.mark.parametrize("route", UPLOADS)
def test_bad_audio_gets_the_command_lines_reason(client, model_file, sound, tmp_path, route):
    path = tmp_path / "cut.wav"
    path.write_bytes(sound[: len(sound) // 2])
    (entry,) = run("predict", model_file, path, "--json").json
    reply = send(client, route, path)
    assert (reply.status_code, reply.json()) == (422, entry | {"path": "cut.wav"})


def test_an_upload_is_never_a_path_or_a_manifest(client, unheard, tmp_path):
    path = unheard[0]["path"]
    manifest = write_manifest(tmp_path / "rows.csv", unheard)
    for name, content in [(str(manifest), manifest.read_bytes()), (path, path.encode())]:
        assert client.post("/predict", files={"audio": (name, content)}).status_code == 422
    assert client.post("/predict", files={"audio": (None, path)}).status_code == 400


def test_wrong_requests_say_what_to_send(client, sound):
    file = ("a.wav", sound)
    for status, advice, request in [
        (415, "field audio", {"content": sound}),
        (400, "field audio", {"files": {"file": file}}),
        (400, "one file", {"files": [("audio", file), ("audio", file)]}),
        (400, "query string", {"files": {"audio": file}, "data": {"explain": "true"}}),
        (400, "field audio", {"headers": {"content-type": "multipart/form-data"}}),
        (422, "channel:", {"files": {"audio": file}, "params": {"channel": 0}}),
        (422, "no channel 2", {"files": {"audio": file}, "params": {"channel": 2}}),
    ]:
        reply = client.post("/predict", **request)
        assert (reply.status_code, reply.json()["status"]) == (status, "error")
        assert advice in reply.json()["reason"]


@given(st.integers(0, 120), st.binary(max_size=6), st.integers(0, 6))
def test_a_damaged_form_is_refused(client, at, inserted, removed):
    head = b"multipart/form-data; boundary=b"
    body = b'--b\r\nContent-Disposition: form-data; name="audio"; filename="a"\r\n\r\nx\r\n--b--'
    damaged = body[:at] + inserted + body[at + removed :]
    reply = client.post("/predict", content=damaged, headers={"content-type": head})
    assert reply.status_code in (400, 422)


def test_a_decoder_that_breaks_is_a_refusal(client, sound, monkeypatch):
    monkeypatch.setattr(hearing, "blocks", lambda recording: [][0])
    reply = client.post("/predict", files={"audio": sound})
    assert (reply.status_code, reply.json()["reason"]) == (422, "it cannot be decoded")


def test_a_label_that_is_not_unicode_is_answered(serve, model, sound):
    classes = ("caf\udce9", "level", "rise")
    reply = serve(Answers(replace(model, classes=classes))).post("/predict", files={"audio": sound})
    assert tuple(reply.json()["probabilities"]) == classes


def test_a_large_upload_never_reaches_the_disk(client, long_stereo, monkeypatch):
    moved = []
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda file: moved.append(file))
    assert Path(long_stereo).stat().st_size > 2**20
    assert send(client, "/predict", long_stereo).status_code == 200
    assert not moved
