"""Measures clip2le and its peers on people's and machines' votes: DATA=folder python -m bench.votes STUDY."""

import argparse
import tempfile
from pathlib import Path

from bench.votes import accuracy, asking, cleaning, predictions, prevalence, review, serving
from bench.votes.sets import NAMES, VoteSet

STUDIES = {
    "soft": accuracy.soft,
    "known": accuracy.known,
    "suspects": review.suspects,
    "verified": review.verified,
    "annotators": review.annotators,
    "ask": asking.ask,
    "serving": serving.serving,
}
# These choose their own data.
OTHER_STUDIES = {
    "crowd": cleaning.crowd,
    "machines": cleaning.machines,
    "prevalence": prevalence.prevalence,
    "predictions": predictions.predictions,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("study", choices=[*STUDIES, *OTHER_STUDIES])
parser.add_argument("--sets", nargs="+", choices=NAMES, default=NAMES)
args = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    if args.study in OTHER_STUDIES:
        OTHER_STUDIES[args.study](Path(scratch))
    else:
        STUDIES[args.study]([VoteSet(name, Path(scratch)) for name in args.sets])
