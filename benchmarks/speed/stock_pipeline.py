"""The paper's GMM pyramid classifier from librosa, scikit-learn and SciPy at their defaults.

Cross-validates over a manifest's fold column, and prints the accuracy as JSON.
"""

import argparse
import csv
import json
from pathlib import Path

import librosa
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform
from sklearn.mixture import GaussianMixture
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

Matrix = NDArray[np.float32]


def features(path: Path) -> Matrix:
    """13 cepstra and two orders of deltas, less their mean, in single precision."""
    signal, rate = librosa.load(path, sr=16000)
    settings = {"n_mfcc": 13, "n_mels": 26, "n_fft": 512, "win_length": 320, "hop_length": 160}
    orders = [librosa.feature.mfcc(y=signal, sr=rate, **settings)]  # type: ignore[arg-type]
    for _ in range(2):
        orders.append(librosa.feature.delta(orders[-1], width=5, mode="nearest"))
    frames: Matrix = np.concatenate(orders).T
    frames -= frames.mean(axis=0)
    return frames


def pyramid(responsibilities: Matrix, levels: int) -> Matrix:
    frames, histograms = len(responsibilities), []
    for level in range(levels):
        segments, weight = 2**level, 0.5 ** (levels - max(level, 1))
        for k in range(segments):
            inside = responsibilities[k * frames // segments : (k + 1) * frames // segments]
            histograms.append(weight * inside.sum(axis=0))
    return np.concatenate(histograms)


def intersection(codes: Matrix) -> Matrix:
    """Σ min(a, b) = (Σ a + Σ b − ‖a − b‖₁) / 2, normalised to a unit diagonal."""
    totals = codes.sum(axis=1, dtype=np.float64)
    shared: Matrix = (np.add.outer(totals, totals) - squareform(pdist(codes, "cityblock"))) / 2
    shared /= np.sqrt(np.outer(totals, totals))
    return shared


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--label", required=True)
    parser.add_argument("--components", type=int, required=True)
    parser.add_argument("--levels", type=int, required=True)
    given = parser.parse_args()
    with given.manifest.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    labels, folds = (np.array([row[name] for row in rows]) for name in (given.label, "fold"))
    recordings, right = [features(given.manifest.parent / row["path"]) for row in rows], 0
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        mixture = GaussianMixture(given.components, covariance_type="diag", random_state=0)
        mixture.fit(np.concatenate([recordings[at] for at in train]))
        codes = [pyramid(mixture.predict_proba(frames), given.levels) for frames in recordings]
        gram = intersection(np.stack(codes))
        machines = OneVsRestClassifier(SVC(kernel="precomputed", C=10))
        machines.fit(gram[np.ix_(train, train)], labels[train])
        right += np.sum(machines.predict(gram[np.ix_(test, train)]) == labels[test])
    print(json.dumps({"accuracy": right / len(rows)}))


if __name__ == "__main__":
    main()
