"""openSMILE's 6,373 ComParE features and a linear SVM, with a process for each core.

Trains on the emotion column of a manifest, or prints a JSON list of labels for its recordings.
"""

import argparse
import csv
import json
import os
from pathlib import Path

import joblib
import opensmile
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["train", "predict"])
    parser.add_argument("manifest", type=Path)
    parser.add_argument("model", type=Path)
    given = parser.parse_args()
    with given.manifest.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    smile = opensmile.Smile(
        opensmile.FeatureSet.ComParE_2016,
        opensmile.FeatureLevel.Functionals,
        num_workers=len(os.sched_getaffinity(0)),
        multiprocessing=True,
    )
    features = smile.process_files([str(given.manifest.parent / r["path"]) for r in rows]).values
    if given.action == "train":
        model = make_pipeline(StandardScaler(), SVC(kernel="linear", C=10))
        joblib.dump(model.fit(features, [row["emotion"] for row in rows]), given.model)
    else:
        print(json.dumps(joblib.load(given.model).predict(features).tolist()))


if __name__ == "__main__":
    main()
