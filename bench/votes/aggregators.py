"""The peers that join ballots into one label. Each returns a score for every id and label."""

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from crowdkit import aggregation

from bench.votes import peers
from bench.votes.crowds import Crowd
from bench.votes.sets import Array


def majority(ballots: pd.DataFrame) -> pd.DataFrame:
    return pd.crosstab(ballots["id"], ballots["label"])


@peers.remembered
def crowd_kit(method: str, ballots: pd.DataFrame) -> pd.DataFrame:
    long = ballots.rename(columns={"id": "task", "annotator": "worker"})
    return pd.DataFrame(getattr(aggregation, method)().fit_predict_proba(long))


def crowdlab(data: Crowd, ballots: pd.DataFrame) -> pd.DataFrame:
    """cleanlab's CROWDLAB, over five-fold logistic regression on the items that have ballots."""
    answered = data.items.index.isin(ballots["id"])
    counts = majority(ballots).loc[data.items.index[answered]]
    codes = ballots.assign(label=ballots["label"].map(list(counts.columns).index))
    wide = codes.pivot_table(index="id", columns="annotator", values="label", aggfunc="first")
    predicted = peers.logistic(data.features[answered], np.asarray(counts, dtype=float))
    best = consensus(wide.loc[counts.index].reset_index(drop=True), predicted)
    return pd.DataFrame(np.eye(counts.shape[1])[best], index=counts.index, columns=counts.columns)


@peers.remembered
def consensus(answers: pd.DataFrame, predicted: Array) -> Array:
    found = get_label_quality_multiannotator(answers, predicted, verbose=False)
    return np.asarray(found["label_quality"]["consensus_label"], dtype=int)
