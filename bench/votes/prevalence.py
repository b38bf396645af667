"""Whether the intervals of --prevalence hold the true share when the machines are biased."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from bench.votes.measures import print_table
from bench.votes.sets import Array, clip2le, read

ROWS, PEOPLES_ROWS, MACHINES, DRAWS = 2000, 200, 3, 100
SHARES = np.array([0.21, 0.49, 0.30])
# The machines share one reading of each row, which leans to the first label, and each also slips.
READING = np.array([[0.92, 0.04, 0.04], [0.20, 0.76, 0.04], [0.20, 0.04, 0.76]])
SLIP = 0.05
PEOPLES_ACCURACIES = [1.0, 0.95, 0.85]
METHODS = ["the machines' majority", "the people alone", "clip2le"]


def prevalence(scratch: Path) -> None:
    rows: list[list[object]] = []
    for accuracy in PEOPLES_ACCURACIES:
        draws = np.array([draw(scratch, accuracy, seed) for seed in range(DRAWS)])
        held, width, error = draws.mean(axis=(0, 3)).T
        for k, method in enumerate(METHODS):
            rows.append([f"{accuracy:.0%}", method, held[k], width[k] / width[1], error[k]])
    header = ["People are right", "Method", "Intervals that hold the share"]
    header += ["Width over the people's alone", "Mean error"]
    print_table("Shares of the labels under biased machines", header, rows, style=".3f")


def with_slips(labels: Array, chance: float, rng: np.random.Generator) -> Array:
    others = (labels + rng.integers(1, len(SHARES), len(labels))) % len(SHARES)
    return np.where(rng.random(len(labels)) < chance, others, labels)


def counted(labels: Array) -> Array:
    """Each label's share, with Wilson's interval."""
    tests = [binomtest(int(n), len(labels)) for n in np.bincount(labels, minlength=len(SHARES))]
    return np.array([[test.statistic, *test.proportion_ci(method="wilson")] for test in tests])


def draw(scratch: Path, accuracy: float, seed: int) -> list[list[Array]]:
    """For each method and label: whether the interval holds the share, its width, and the error."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(SHARES), ROWS, p=SHARES)
    reading = rng.multinomial(1, READING[truth]).argmax(axis=1)
    answers = pd.DataFrame({f"llm_{k}": with_slips(reading, SLIP, rng) for k in range(MACHINES)})
    commonest = np.eye(len(SHARES))[answers.to_numpy()].sum(axis=1).argmax(axis=1)
    people = with_slips(truth[:PEOPLES_ROWS], 1 - accuracy, rng)
    answers["person"] = pd.Series(people, dtype="Int64")

    votes, shares = scratch / "votes.csv", scratch / "shares.csv"
    ballots = answers.reset_index(names="id").melt("id", var_name="annotator", value_name="label")
    ballots.dropna().astype({"label": int}).replace({"label": dict(enumerate("abc"))}).to_csv(
        votes, index=False
    )
    clip2le("enhance", votes, "--machines=llm_*", "--prevalence", shares)
    ours = read(shares)[["share", "low", "high"]].to_numpy()

    true = np.bincount(truth) / ROWS
    return [
        [(low <= true) & (true <= high), high - low, abs(share - true)]
        for share, low, high in (found.T for found in (counted(commonest), counted(people), ours))
    ]
