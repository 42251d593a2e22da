"""Save a small model and index, and their answers, in a folder named for today's formats.

Run it once for each new format version, and never again for an old one.
"""

import json
import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent))
from saved_answers import answers, sounds
from toy_corpus import write_corpus

import utterkin
from utterkin.foundations.archive import FORMAT_VERSION

folder = Path(__file__).resolve().with_name(f"format-{FORMAT_VERSION}")
folder.mkdir()
auto = utterkin.find_recipe("auto")
small = [v for v in auto.views if v.name != "covariance"]
views = [replace(v, kernel=replace(v.kernel, components=2)) for v in small]
(covariance,) = (v for v in auto.views if v.name == "covariance")
views.append(replace(covariance, features=replace(covariance.features, deltas=0)))
recipe = replace(auto, views=tuple(views), learner=replace(auto.learner, least_share=0))
with TemporaryDirectory() as scratch, chdir(scratch):
    rows = write_corpus(Path(), range(6), takes=1)
    utterkin.train(rows, label="speaker", recipe=recipe, cache=False).save(folder / "voices.model")
    settings = {"recipe": "gmm-slpmk", "components": 4, "cache": False}
    utterkin.train(rows, **settings).save(folder / "classes.model")
utterkin.index(sounds(range(4)), folder / "sounds.index", recipe=recipe)
(folder / "answers.json").write_text(json.dumps(answers(folder), indent=1) + "\n")
