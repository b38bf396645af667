"""Flags and scores labels by cleanlab, and prints the seconds with and without the files as JSON.

Usage: label_issues.py LABELS.csv PREDICTIONS.npy SUSPECTS.csv
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores


def main() -> None:
    start = time.perf_counter()
    given, predicted = pd.read_csv(sys.argv[1])["label"].to_numpy(), np.load(sys.argv[2])
    loaded = time.perf_counter()
    flagged = find_label_issues(given, predicted)
    scores = get_label_quality_scores(given, predicted)
    computed = time.perf_counter()
    columns = {"score": scores, "flagged": flagged, "given": given}
    suspects = pd.DataFrame(columns).assign(suggested=predicted.argmax(axis=1))
    suspects.sort_values("score").to_csv(sys.argv[3], index_label="row")
    print(json.dumps({"Computation": computed - loaded, "WithFiles": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
