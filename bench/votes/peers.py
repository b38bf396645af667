"""What a practitioner would use in place of clip2le."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd
from cleanlab import multiannotator
from crowdkit.aggregation import DawidSkene
from joblib import Memory
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

from bench.votes.measures import log_loss
from bench.votes.sets import Array, VoteSet, shares_of

# Inverse penalties, on standardised features. The best lies inside this range on every set.
PENALTIES = [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
SMOOTHING = 0.1

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "clip2le" / "peers"

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def remembered(peer: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Keeps a slow peer's results on disk, until its code or its arguments change."""
    return cast(Callable[Parameters, Result], Memory(CACHE, verbose=0).cache(peer))


@remembered
def logistic(features: Array, ticks: Array) -> Array:
    """Five-fold logistic regression, with the penalty that predicts the given votes best."""
    features = StandardScaler().fit_transform(features)
    shares = shares_of(ticks)
    best = np.full(shares.shape, 1 / shares.shape[1])
    for penalty in PENALTIES:
        predicted = np.zeros(shares.shape)
        for train, test in KFold(5, shuffle=True, random_state=0).split(features):
            rows, labels = np.nonzero(shares[train])
            model = LogisticRegression(C=penalty, max_iter=300)
            model.fit(features[train][rows], labels, sample_weight=shares[train][rows, labels])
            predicted[np.ix_(test, model.classes_)] = model.predict_proba(features[test])
        if log_loss(predicted, shares) > log_loss(best, shares):
            break  # the loss has one minimum
        best = predicted
    return best


def by_annotator(data: VoteSet, ballots: pd.DataFrame) -> pd.DataFrame:
    """Ballots as cleanlab takes them: a column for each person. It takes one tick a ballot."""
    first_tick = ballots["label"].str.split(";").str[0]
    people = ballots.get("annotator", ballots.groupby("id").cumcount())
    long = pd.DataFrame({"id": ballots["id"], "person": people})
    long["label"] = first_tick.map(data.labels.index)
    wide = long.pivot_table(index="id", columns="person", values="label", aggfunc="first")
    return wide.reindex(data.items.index).reset_index(drop=True)


def crowdlab(data: VoteSet, ballots: pd.DataFrame, predicted: Array) -> Array:
    """CROWDLAB's probability of each label. cleanlab has no public function for it."""
    return crowdlab_posterior(by_annotator(data, ballots), predicted)


@remembered
def crowdlab_posterior(table: pd.DataFrame, predicted: Array) -> Array:
    found = multiannotator.get_label_quality_multiannotator(table, predicted, verbose=False)
    consensus = found["label_quality"]["consensus_label"].to_numpy()
    agreement = found["label_quality"]["annotator_agreement"].to_numpy()
    counts = table.notna().sum(axis=1).to_numpy()
    posterior, _, _ = multiannotator._get_post_pred_probs_and_weights(
        table.to_numpy(), consensus, predicted, counts, agreement, verbose=False
    )
    return np.asarray(posterior)


def dawid_skene(data: VoteSet, ballots: pd.DataFrame) -> Array:
    long = ballots.rename(columns={"id": "task", "annotator": "worker"})
    found = DawidSkene(n_iter=100).fit_predict_proba(long)
    return np.asarray(found.reindex(index=data.items.index, columns=data.labels, fill_value=0))


def soft_labels(data: VoteSet, ballots: pd.DataFrame) -> dict[str, Array]:
    """Each peer's soft labels. The last two need people who have ids and give one answer."""
    ticks = data.ticks(ballots)
    shares, even = shares_of(ticks), 1 / len(data.labels)
    several = ballots["id"].duplicated().any()
    predicted = logistic(data.features, ticks)
    found = {
        "shares": shares,
        "smoothed": shares_of(ticks + even) if several else shares + SMOOTHING * (even - shares),
        "logistic": predicted,
        "half and half": (shares + predicted) / 2,
    }
    if "annotator" in ballots and not ballots["label"].str.contains(";").any():
        found["Dawid-Skene"] = dawid_skene(data, ballots)
        found["CROWDLAB"] = crowdlab(data, ballots, predicted)
    return found
