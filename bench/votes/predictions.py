"""How well wrong labels are found from a model's out-of-fold probabilities alone."""

from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import KFold, cross_val_predict

from bench.votes import peers
from bench.votes.measures import print_table
from bench.votes.review import WITH_TRUE_CLASS
from bench.votes.sets import Array, VoteSet, clip2le, read

WRONG_DIGITS = 0.2


def predictions(scratch: Path) -> None:
    names, rows = [], []
    for name, (features, given, gold) in labelled_sets(scratch).items():
        models = {
            "logistic": peers.logistic(features, np.eye(given.max() + 1)[given]),
            "random forest": forest(features, given),
        }
        for model, predicted in models.items():
            names.append([name, model])
            rows.append(compare(scratch, given, predicted, given != gold))
    names.append(["mean", ""])
    rows.append(list(np.mean(rows, axis=0)))
    header = ["Set", "Model", "cleanlab: average precision", "clip2le", "cleanlab: F1", "clip2le"]
    table = [[*name, *row] for name, row in zip(names, rows, strict=True)]
    print_table("Wrong labels from probabilities alone", header, table)


def labelled_sets(scratch: Path) -> dict[str, tuple[Array, Array, Array]]:
    """Each set's features, given classes and true classes."""
    sets = {}
    for name in WITH_TRUE_CLASS:
        data = VoteSet(name, scratch)
        sets[name] = (data.features, data.ticks(data.ballots("one")).argmax(axis=1), data.gold())
    features, gold = load_digits(return_X_y=True)
    rng = np.random.default_rng(0)
    others = (gold + rng.integers(1, 10, len(gold))) % 10
    given = np.where(rng.random(len(gold)) < WRONG_DIGITS, others, gold)
    return {**sets, "noisy digits": (features, given, gold)}


@peers.remembered
def forest(features: Array, given: Array) -> Array:
    model, folds = RandomForestClassifier(random_state=0), KFold(5, shuffle=True, random_state=0)
    return np.asarray(cross_val_predict(model, features, given, cv=folds, method="predict_proba"))


def compare(scratch: Path, given: Array, predicted: Array, wrong: Array) -> list[float]:
    labels, array, suspects = (scratch / name for name in ("y.csv", "p.npy", "suspects.csv"))
    pd.DataFrame({"label": [f"class {j}" for j in given]}).to_csv(labels, index=False)
    np.save(array, predicted)
    clip2le("enhance", labels, "--labels=label", "--predictions", array, "--suspects", suspects)
    ours = read(suspects).sort_values("row")
    return [
        float(average_precision_score(wrong, -get_label_quality_scores(given, predicted))),
        float(average_precision_score(wrong, ours["score"])),
        float(f1_score(wrong, find_label_issues(given, predicted, n_jobs=1))),
        float(f1_score(wrong, ours["flagged"])),
    ]
