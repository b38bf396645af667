"""Measures what the labels' names are worth: DATA=folder python -m bench.named STUDY."""

import argparse
import tempfile
from pathlib import Path

from bench.named import elsewhere, few

STUDIES = {
    "accuracy": few.accuracy,
    "misleading": few.misleading,
    "first-batch": few.first_batch,
    "wrong-labels": elsewhere.wrong_labels,
    "votes": elsewhere.votes,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("study", choices=STUDIES)
args = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    STUDIES[args.study](Path(scratch))
