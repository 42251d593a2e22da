#!/usr/bin/env python3
"""Write the synthetic corpus that `utterkin demo` uses. Needs espeak-ng and ffmpeg on the PATH.

Each espeak-ng voice reads sentences in four styles. A style is a centre for speed, pitch, pitch
range and pauses, and every clip strays from its centre, so that the styles overlap.
"""

import csv
import random
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "src" / "utterkin" / "cli" / "demo_corpus"
CLIPS_OF_A_STYLE = 5
VOICES = (
    *("en-us+m1", "en-gb+m3", "en-gb-scotland+m4", "en-gb-x-rp+m6", "en-029+m7"),
    *("en-gb-x-rp+f1", "en-gb+f2", "en-029+f3", "en-us+f4", "en-us+f5"),
)
UNHEARD_VOICE = "en-us+m2"
SENTENCES = (
    "The train leaves at nine.",
    "Please close the window.",
    "We found it in the garden.",
    "My coffee has gone cold.",
    "They will call on Monday.",
    "That box is full of maps.",
    "The shop is round the corner.",
    "I left my keys upstairs.",
    "It may rain this evening.",
    "She painted the door blue.",
    "Bring another chair inside.",
    "Nobody read the last page.",
)


@dataclass(frozen=True)
class Style:
    words_a_minute: float
    pitch: float  # espeak-ng's scale, 0 to 99
    pitch_range: float  # the same; 50 is a voice's own
    word_gap: float  # in tens of milliseconds


STYLES = {
    "hurried": Style(250, 50, 40, 0),
    "lively": Style(175, 72, 99, 0),
    "plain": Style(170, 45, 35, 0),
    "weary": Style(130, 35, 10, 1.5),
}


def speak(path: Path, voice: str, style: Style, sentence: str, draw: random.Random) -> None:
    def near(centre: float, deviation: float) -> str:
        return str(max(0, round(draw.gauss(centre, deviation))))

    markup = f'<prosody range="{near(style.pitch_range, 12)}">{sentence}</prosody>'
    speech = ["espeak-ng", "--stdout", "-m", "-z", "-v", voice, "-a", near(80, 10)]
    speech += ["-s", near(style.words_a_minute, 13), "-p", near(style.pitch, 6)]
    speech += ["-g", near(style.word_gap, 0.6), markup]
    wave = subprocess.run(speech, check=True, capture_output=True).stdout
    encoding = "-v error -i - -ar 16000 -c:a libopus -b:a 24k -bitexact -map_metadata -1"
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["ffmpeg", *encoding.split(), path], input=wave, check=True)


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    draw, rows = random.Random(0), [("path", "style", "speaker")]
    for number, voice in enumerate(VOICES, 1):
        for name, style in STYLES.items():
            for take, sentence in enumerate(draw.sample(SENTENCES, CLIPS_OF_A_STYLE), 1):
                path = f"synthetic/voice{number}_{name}_{take}.opus"
                speak(FOLDER / path, voice, style, sentence, draw)
                rows.append((path, name, f"voice{number}"))
    for name, style in STYLES.items():
        speak(FOLDER / "new" / f"{name}.opus", UNHEARD_VOICE, style, draw.choice(SENTENCES), draw)
    with (FOLDER / "styles.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
