"""The files that the manual's examples name, made from the toy corpus's vowels."""

import shutil

import av
import numpy as np
from toy_corpus import GLIDES, RATE, vowel, write_manifest, write_sound

import utterkin

EMOTIONS = dict(zip(("anger", "neutral", "sadness"), GLIDES.values(), strict=True))
TEAM = ("anna", "carl", "dora", "emil", "fay", "gus")
_BEN, _STRANGER = 6, 7


def furnish(folder):
    calls = _calls(folder, "calls", dict(enumerate(TEAM)), takes=2)
    new_calls = _calls(folder, "new", {_STRANGER: "hana"}, takes=3)
    voices = [{key: row[key] for key in ("path", "speaker")} for row in calls]
    for name, rows in {
        "calls.csv": calls,
        "new_calls.csv": new_calls,
        "ratings.csv": [row | {"arousal": EMOTIONS[row["emotion"]]} for row in calls],
        "aibo.csv": [row | {"fold": TEAM.index(row["speaker"]) % 3} for row in calls],
        "team.csv": voices,
        "train.csv": voices[::2],
        "test.csv": voices[1::2],
    }.items():
        write_manifest(folder / name, rows)

    shutil.copytree(folder / "calls", folder / "archive")
    (folder / "wav").mkdir()
    for at, row in enumerate(calls):  # under names in the style of Emo-DB
        letter = {"anger": "W", "neutral": "N", "sadness": "T"}[row["emotion"]]
        name = f"{TEAM.index(row['speaker']):02}a{at:02}{letter}a.wav"
        shutil.copy(folder / row["path"], folder / "wav" / name)

    people = {"who": 0, "claim": 0, "example": 1, "archive/old": 2}
    for take, (name, person) in enumerate((people | {f"ben{n}": _BEN for n in "123"}).items()):
        write_sound(folder / f"{name}.wav", vowel(0, person, 100 + take))
    write_sound(folder / "monday.wav", np.tile(vowel(0, 0, 0), 160))
    (folder / "empty.wav").touch()
    _write_m4a(folder / "new.m4a", vowel(EMOTIONS["anger"], _STRANGER, 100))
    _write_m4a(folder / "interview.m4a", interview())

    utterkin.train(folder / "calls.csv").save(folder / "calls.utterkin")
    utterkin.train(folder / "team.csv").save(folder / "speakers.utterkin")
    return folder


def interview():
    """Two people in turn, with pauses."""
    turns = [vowel(0, turn % 2, 200 + turn, seconds=1) for turn in range(4)]
    return np.concatenate([part for turn in turns for part in (turn, np.zeros(RATE, "f4"))])


def _calls(folder, name, people, takes):
    rows = []
    for number, person in people.items():
        for emotion, glide in EMOTIONS.items():
            (folder / name / emotion).mkdir(parents=True, exist_ok=True)
            for take in range(takes):
                path = f"{name}/{emotion}/{person}_{take}.wav"
                write_sound(folder / path, vowel(glide, number, len(rows)))
                rows.append({"path": path, "emotion": emotion, "speaker": person})
    return rows


def _write_m4a(path, samples):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate = RATE
        file.mux([*stream.encode(frame), *stream.encode()])
