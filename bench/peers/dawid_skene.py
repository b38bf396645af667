"""Joins each file of votes by crowd-kit's Dawid-Skene, from file to file, and prints the seconds of each as JSON.

Usage: dawid_skene.py OUT.csv VOTES.csv...
"""

import json
import sys
import time

import pandas as pd
from crowdkit.aggregation import DawidSkene


def seconds(path: str, out: str, lines: int | None = None) -> float:
    start = time.perf_counter()
    votes = pd.read_csv(path, nrows=lines).rename(columns={"id": "task", "annotator": "worker"})
    chances = DawidSkene().fit_predict_proba(votes)
    pd.DataFrame({"label": chances.idxmax(axis=1), "confidence": chances.max(axis=1)}).to_csv(out)
    return time.perf_counter() - start


def main() -> None:
    out, *paths = sys.argv[1:]
    seconds(paths[0], out, lines=100)  # The first call also loads pandas' own modules.
    print(json.dumps([seconds(path, out) for path in paths]))


if __name__ == "__main__":
    main()
