"""What the labels' names add where every row has labels: wrong ones, votes and tags."""

from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.metrics import average_precision_score, f1_score

from bench.named.sets import PROTOCOLS, NamedSet
from bench.votes import peers
from bench.votes.measures import print_table, squared_error
from bench.votes.sets import VoteSet, clip2le, read

WRONG_SHARE = 0.2
TEXT_SETS = ["vader_movies", "politeness", "medical_relations"]
# Names can add little to thousands of ballots, so those sets are also tried with this many.
FEW_BALLOTS = 100


def wrong_labels(scratch: Path) -> None:
    rows: list[list[object]] = []
    for data in (NamedSet(name, scratch) for name in PROTOCOLS):
        rng, count = np.random.default_rng(0), len(data.names)
        wrong = rng.random(len(data.gold)) < WRONG_SHARE
        given = (data.gold + wrong * rng.integers(1, count, len(wrong))) % count
        present, codes = np.unique(given, return_inverse=True)
        predicted = peers.logistic(data.vectors, np.eye(len(present))[codes])
        score = -get_label_quality_scores(codes, predicted)
        found = {"cleanlab": (score, find_label_issues(codes, predicted, n_jobs=1))}
        for method, names in (("clip2le --no-recode", None), ("clip2le", data.names)):
            data.enhance(given, names, "--suspects", scratch / "suspects.csv")
            listed = read(scratch / "suspects.csv").sort_values("row")
            found[method] = (listed["score"], listed["flagged"])
        for method, (score, flagged) in found.items():
            precision, f1 = average_precision_score(wrong, score), f1_score(wrong, flagged)
            rows.append([data.name, method, float(precision), float(f1)])
    header = ["Set", "Method", "Average precision", "F1"]
    print_table("Finding the fifth of the labels that are wrong", header, rows, style=".3f")


def votes(scratch: Path) -> None:
    rows: list[list[object]] = []
    for data in (VoteSet(name, scratch) for name in TEXT_SETS):
        every = data.ballots("one")
        for ballots in (every.sample(FEW_BALLOTS, random_state=0), every):
            path, soft = scratch / "given.csv", scratch / "soft.csv"
            ballots.to_csv(path, index=False)
            errors = []
            for flags in (["--no-recode"], []):
                clip2le("enhance", *data.arguments, "--votes", path, "-o", soft, *flags)
                result = read(soft).set_index("id").reindex(columns=data.labels, fill_value=0)
                errors.append(squared_error(result.to_numpy(float), data.truth("one")))
            rows.append([data.name, len(ballots), *errors])
    header = ["Set", "Ballots", "--no-recode", "clip2le"]
    print_table("Squared error of soft labels from votes", header, rows, style=".4f")
