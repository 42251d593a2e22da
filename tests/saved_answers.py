"""What the files in `saved` are asked, when they are made and ever after."""

from toy_corpus import GLIDES, RATE, probabilities, vowel

import utterkin


def sounds(speakers, take=200):
    return [(vowel(glide, s, take), RATE) for s in speakers for glide in GLIDES.values()]


def answers(folder):
    voices, classes = (utterkin.load(folder / f"{name}.model") for name in ("voices", "classes"))
    new = sounds([1, 9], take=201)[::2]
    explained = [each.explanation for each in voices.predict(new, explain=True)]
    found = utterkin.open_index(folder / "sounds.index").search(new, k=3)
    return {
        "classes": probabilities(classes.predict(new)).tolist(),
        "voices": probabilities(voices.predict(new)).tolist(),
        "claims": [each.score for each in voices.verify("s1", new)],
        "nearest": [[near["similarity"] for near in why["nearest"]] for why in explained],
        "forgotten": probabilities(voices.forget("s0").predict(new)).tolist(),
        "enrolled": probabilities(voices.enroll("new", sounds([9])).predict(new)).tolist(),
        "matches": [[match.score for match in each.matches] for each in found],
    }
