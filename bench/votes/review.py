"""How well wrong labels and careless annotators are found."""

from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.multiannotator import get_label_quality_multiannotator
from cleanlab.rank import get_label_quality_scores
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from bench.votes import peers
from bench.votes.measures import print_table
from bench.votes.sets import Array, VoteSet, read

CARELESS_SHARE, CARELESS_DRAWS = 0.2, 3
# Nothing can be known of a person with two or three ballots, so busy people are also scored alone.
BUSY_BALLOTS = 10
WITH_TRUE_CLASS = ["music_genre", "cifar10h"]
VERIFIED_ROWS = 60


def suspects(sets: list[VoteSet]) -> None:
    rows: list[list[object]] = []
    for data in sets:
        if data.name not in WITH_TRUE_CLASS:
            continue
        ballots = data.ballots("one")
        ticks = data.ticks(ballots)
        given = ticks.argmax(axis=1)
        wrong = given != data.gold()
        predicted = peers.logistic(data.features, ticks)
        score = -get_label_quality_scores(given, predicted)
        found = {"cleanlab": (score, find_label_issues(given, predicted, n_jobs=1), "")}
        for kind in ("votes", "consensus"):
            data.enhance(ballots, kind, "--suspects", data.scratch / "suspects.csv")
            listed = read(data.scratch / "suspects.csv").sort_values("row")
            expected = f"{listed['chance_wrong'].sum():.0f}"
            found[f"clip2le, {kind}"] = (listed["score"], listed["flagged"], expected)
        for name, (score, flagged, expected) in found.items():
            precision, f1 = average_precision_score(wrong, score), f1_score(wrong, flagged)
            rows.append([data.name, name, float(precision), float(f1), expected, wrong.sum()])
    header = ["Set", "Method", "Average precision", "F1", "Wrong, as expected", "in truth"]
    print_table("Wrong labels in protocol one", header, rows)


def verified(sets: list[VoteSet]) -> None:
    """What verifying the worst suspects does to the other rows."""
    rows: list[list[object]] = []
    for data in (data for data in sets if data.name in WITH_TRUE_CLASS):
        gold, path = data.gold(), data.scratch / "verified.csv"
        wrong = data.ticks(data.ballots("one")).argmax(axis=1) != gold
        for kind in ("votes", "consensus"):
            ranking, *before = flag_and_clean(data, kind)
            top, others = ranking[:VERIFIED_ROWS], ranking[VERIFIED_ROWS:]
            checked = pd.DataFrame({"row": top, "label": np.array(data.labels)[gold[top]]})
            checked.to_csv(path, index=False)
            _, *after = flag_and_clean(data, kind, "--verified", path)
            found = [int((flagged & wrong)[others].sum()) for flagged, _ in (before, after)]
            right = [float((best == gold)[others].mean()) for _, best in (before, after)]
            rows.append([data.name, kind, wrong[others].sum(), *found, *right])
    header = ["Set", "Kind", "Mistakes", "flagged before", "after", "Accuracy before", "after"]
    print_table(f"The other rows, after verifying the top {VERIFIED_ROWS}", header, rows)


def flag_and_clean(data: VoteSet, kind: str, *flags: str | Path) -> tuple[Array, Array, Array]:
    """Returns the rows worst first, and then for each row its flag and its cleaned label."""
    listed, cleaned = data.scratch / "suspects.csv", data.scratch / "cleaned.csv"
    data.enhance(data.ballots("one"), kind, "--suspects", listed, "--cleaned", cleaned, *flags)
    ranked = read(listed)
    flagged = ranked.sort_values("row")["flagged"].to_numpy(bool)
    best = read(cleaned)["clean_label"].astype(str).map(data.labels.index)
    return ranked["row"].to_numpy(), flagged, best.to_numpy()


def annotators(sets: list[VoteSet]) -> None:
    rows: list[list[object]] = []
    for data in sets:
        if "annotator" in data.ballots("three"):
            areas = np.mean([find_careless(data, seed) for seed in range(CARELESS_DRAWS)], axis=0)
            rows.append([data.name, *map(float, areas)])
    busy = f"with {BUSY_BALLOTS} ballots or more"
    header = ["Set", "clip2le", "cleanlab", f"clip2le, {busy}", f"cleanlab, {busy}"]
    print_table("AUROC for annotators who answer at random", header, rows)


def find_careless(data: VoteSet, seed: int) -> list[float]:
    rng = np.random.default_rng(seed)
    ballots = data.ballots("three")
    people = np.unique(ballots["annotator"])
    careless = rng.choice(people, round(CARELESS_SHARE * len(people)), replace=False)
    replaced = ballots["annotator"].isin(careless)
    ballots.loc[replaced, "label"] = rng.choice(data.labels, replaced.sum())

    data.enhance(ballots, "votes", "--annotators", data.scratch / "annotators.csv")
    ours = read(data.scratch / "annotators.csv").set_index("annotator")
    predicted = peers.logistic(data.features, data.ticks(ballots))
    table = peers.by_annotator(data, ballots)
    theirs = get_label_quality_multiannotator(table, predicted, verbose=False)["annotator_stats"]
    areas = []
    for scored in (ours.index, ours.index[ours["ballots"] >= BUSY_BALLOTS]):
        for quality in (ours["reliability"], theirs["annotator_quality"]):
            areas.append(float(roc_auc_score(scored.isin(careless), -quality.loc[scored])))
    return areas
