"""Emo-DB's held-out speakers, trained on clean audio and tested on changed audio."""

from dataclasses import replace

import numpy as np
import soundfile
from sklearn.metrics import balanced_accuracy_score

import utterkin
from benchmarks.accuracy.conditions import conditions
from benchmarks.markdown import percent, table
from utterkin.input.corpora.corpus import read_corpus


def conditions_table(folder):
    corpus = read_corpus(folder / "emodb/all.csv", label="emotion")
    speakers, auto = np.array(corpus.groups), utterkin.find_recipe("auto")
    recipes = auto, replace(auto, audio=replace(auto.audio, copies=0))
    changes, rng = conditions(folder), np.random.default_rng(0)
    answers = {name: np.empty((len(recipes), len(corpus)), object) for name in changes}
    for speaker in np.unique(speakers):
        others = corpus.select(np.flatnonzero(speakers != speaker).tolist())
        models = [utterkin.train(others, recipe=recipe) for recipe in recipes]
        own = np.flatnonzero(speakers == speaker)
        signals = [soundfile.read(corpus.recordings[at].file)[0] for at in own]
        for name, change in changes.items():
            audio = [change(signal, rng) for signal in signals]
            answers[name][:, own] = [[p.label for p in model.predict(audio)] for model in models]
    rows = (
        (name, *(percent(balanced_accuracy_score(corpus.labels, list(each))) for each in found))
        for name, found in answers.items()
    )
    return table("UAR under other conditions", ("Test audio", "Default", "Without copies"), rows)
