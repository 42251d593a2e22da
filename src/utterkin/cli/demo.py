"""Evaluate, train and predict on the corpus inside the package, showing each command."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import utterkin
from utterkin.cli import display
from utterkin.cli.screen import say

CORPUS = Path(__file__).with_name("demo_corpus")
_FOLDS = 3


def run_demo() -> None:
    manifest, model_name = CORPUS / "styles.csv", Path("styles.utterkin")
    say(
        "The recordings here are synthetic: espeak-ng voices that read short sentences in four"
        " speaking styles. The figures show how utterkin works, not how well it does on people."
        " A first run takes longer, while it compiles its inner loops."
    )
    _show_command(f"evaluate {manifest.name} --label style --folds {_FOLDS}")
    display.evaluation(utterkin.evaluate(manifest, label="style", folds=_FOLDS, cache=False))

    _show_command(f"train {manifest.name} --label style -o {model_name}")
    with TemporaryDirectory() as folder:
        utterkin.train(manifest, label="style", cache=False).save(folder / model_name)
        model = utterkin.load(folder / model_name)
    display.model(model, model_name)

    _show_command(f"predict {model_name} new")
    found = model.predict(CORPUS / "new")
    display.predictions([replace(each, path=f"new/{Path(each.path).name}") for each in found])
    say()
    say("That voice was not trained on. Each file is named for the style that it was made in.")
    say()
    say(
        "For your own data, give a folder with a subfolder for each class, or a CSV file with"
        " path, label and speaker columns:"
    )
    print("\n    utterkin evaluate my_recordings")


def _show_command(arguments: str) -> None:
    print(f"\n$ utterkin {arguments}\n", flush=True)
