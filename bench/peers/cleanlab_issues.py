"""Times cleanlab's search for wrong labels on arrays that are already in memory, and prints JSON.

Usage: cleanlab_issues.py LABELS.csv PROBABILITIES.npy
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues


def main() -> None:
    labels = pd.read_csv(sys.argv[1])["label"].to_numpy()
    probabilities = np.load(sys.argv[2])
    start = time.perf_counter()
    issues = find_label_issues(labels, probabilities, return_indices_ranked_by="self_confidence")
    print(json.dumps({"Seconds": time.perf_counter() - start, "Flagged": len(issues)}))


if __name__ == "__main__":
    main()
