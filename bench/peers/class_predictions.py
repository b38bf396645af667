"""Writes generated labels in 10 classes, a tenth of them at random, and a fair model's probabilities.

Usage: class_predictions.py LABELS.csv PREDICTIONS.npy ROWS
"""

import sys

import numpy as np

CLASSES = 10
# The true class's score leads by so many deviations, which makes it the top one in nine rows of ten.
LEAD = 3


def main() -> None:
    rows, rng = int(sys.argv[3]), np.random.default_rng(0)
    true = rng.integers(CLASSES, size=rows)
    scores = rng.normal(size=(rows, CLASSES)) + LEAD * np.eye(CLASSES)[true]
    odds = np.exp(LEAD * scores)
    given = np.where(rng.random(rows) < 0.1, rng.integers(CLASSES, size=rows), true)
    np.savetxt(sys.argv[1], given, fmt="%d", header="label", comments="")
    np.save(sys.argv[2], (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32))
    print("null")


if __name__ == "__main__":
    main()
