"""The tools that people use today, on the same splits."""

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.accuracy.tasks import TASKS
from benchmarks.markdown import percent, table
from utterkin.input.audio.streams import blocks
from utterkin.input.corpora.corpus import read_corpus
from utterkin.input.recording import RATE
from utterkin.tasks.evaluation.metrics import detection_curve, equal_error_rate


def _signals(recordings):
    return (np.concatenate(list(blocks(recording))) for recording in recordings)


def _compare_2016(recordings):
    import opensmile

    smile = opensmile.Smile(opensmile.FeatureSet.ComParE_2016)
    return np.nan_to_num([smile(signal, RATE).ravel() for signal in _signals(recordings)])


def compare_features(folder):
    """The peer is given the better of two kernels, chosen on the test folds."""
    rows = []
    for task, (manifest, options) in list(TASKS.items())[:5]:
        corpus = read_corpus(folder / manifest, label=options["label"])
        parts = (corpus.recordings[at : at + 100] for at in range(0, len(corpus), 100))
        features = np.concatenate(Parallel(-1)(map(delayed(_compare_2016), parts)))
        folds, scores = corpus.column(options.get("fold_column", "speaker")), []
        for kernel in ("linear", "rbf"):
            machine = make_pipeline(
                StandardScaler(), SVC(kernel=kernel, C=10, class_weight="balanced")
            )
            labels = np.array(corpus.labels)
            found = cross_val_predict(
                machine, features, labels, groups=folds, cv=LeaveOneGroupOut(), n_jobs=-1
            )
            scores.append((balanced_accuracy_score(labels, found), np.mean(found == labels)))
        rows.append((task, *map(percent, max(scores))))
    return table("openSMILE ComParE with an SVM", ("Task", "UAR", "Accuracy"), rows)


def resemblyzer(folder):
    """Cosine similarity to the mean of each person's embeddings."""
    from resemblyzer import VoiceEncoder, preprocess_wav

    encoder, rows = VoiceEncoder("cpu", verbose=False), []

    def embedded(manifest):
        corpus = read_corpus(manifest, label="speaker")
        vectors = [encoder.embed_utterance(preprocess_wav(x)) for x in _signals(corpus.recordings)]
        return np.array(vectors), np.array(corpus.labels)

    for task in ("voices122", "readers29"):
        (train, known), (test, truth) = (
            embedded(folder / task / f) for f in ("train.csv", "test.csv")
        )
        people = np.unique(known)
        means = np.array([train[known == person].mean(axis=0) for person in people])
        scores, own = test @ means.T / np.linalg.norm(means, axis=1), truth[:, None] == people
        uar = balanced_accuracy_score(truth, people[scores.argmax(axis=1)])
        eer = equal_error_rate(*detection_curve(scores[own], scores[~own]))
        nearest = np.mean(known[(test @ train.T).argmax(axis=1)] == truth)
        rows.append((task, percent(uar), f"{100 * eer:.2f}", percent(nearest)))
    return table("Resemblyzer", ("Task", "UAR", "EER", "Same speaker first"), rows)
