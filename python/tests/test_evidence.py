"""Verified labels, predictions and machines go in, and the cleaned table and figures come out."""

import pickle

import numpy as np
import pandas as pd
import pytest
from tables import ANIMALS, animals, enhancer, votes_on

from clip2le import Clip2leWarning

pytestmark = pytest.mark.filterwarnings("ignore::clip2le.Clip2leNote")


def with_mistakes(y: pd.Series, rows: int) -> pd.Series:
    wrong = y.copy()
    wrong.iloc[:rows] = np.roll(y.iloc[:rows], 1)
    return wrong


def probabilities(y: pd.Series) -> pd.DataFrame:
    logits = 4 * pd.get_dummies(y, dtype=float) + np.random.default_rng(0).normal(size=(len(y), 3))
    return np.exp(logits).div(np.exp(logits).sum(axis=1), axis=0)


def test_cleaned_labels_are_the_callers_own_values() -> None:
    X, y = animals()
    for labels in (y, y.map({"cat": 7, "dog": -2, "fox": 30}), y == "cat"):
        fit = enhancer().fit(X, labels)
        assert fit.cleaned_ is not None
        assert list(fit.cleaned_)[:3] == ["clean_label", "clean_confidence", "clean_changed"]
        changed = fit.cleaned_["clean_label"] != labels
        assert changed.equals(fit.cleaned_["clean_changed"]) and changed.mean() < 0.1
        assert fit.cleaned_["clean_label"].dtype == labels.dtype


def test_votes_give_agreement_and_shares() -> None:
    X, y = animals()
    votes = votes_on(y)
    fit = enhancer().fit(X, votes=votes[votes["annotator"] != 30])
    assert fit.agreement_ is not None and fit.prevalence_ is not None
    assert 0.6 < fit.agreement_["alpha"] < 0.95
    assert list(fit.agreement_["by_label"].index) == list(fit.prevalence_.index) == list(ANIMALS)
    assert (fit.prevalence_["low"] < 1 / 3).all() and (fit.prevalence_["high"] > 1 / 3).all()
    assert pickle.loads(pickle.dumps(fit)).prevalence_.equals(fit.prevalence_)


def test_every_form_of_predictions_gives_one_result() -> None:
    _, y = animals(300)
    given, frame = with_mistakes(y, 30), probabilities(y)
    first, *others = (
        enhancer().fit(y=given, pred_probs=form).distribution_
        for form in (frame.to_numpy(), frame.iloc[::-1, ::-1], frame.reset_index(), np.log(frame))
    )
    assert first.index.equals(y.index)
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-3)


def test_bad_predictions_are_named() -> None:
    X, y = animals()
    frame = probabilities(y)
    gap = frame.copy()
    gap.iloc[4, 1] = np.nan
    for bad, message in [
        (frame.drop(columns="fox"), "no column for the labels 'fox'"),
        (frame.to_numpy()[:50], "50 rows, and the data has 90"),
        (gap, 'pred_probs: row 5, column "dog"'),
        (frame.rename(index={"a1": "nobody"}), "rows that X lacks: 'nobody'"),
    ]:
        with pytest.raises(ValueError, match=message):
            enhancer().fit(X, y, pred_probs=bad)


def test_a_verified_label_must_be_one_of_the_labels() -> None:
    X, y = animals()
    with pytest.raises(ValueError, match='"wolf" is not among'):
        enhancer().fit(X, y, verified={"a1": "wolf"})


def test_shares_without_people_warn_when_they_are_read() -> None:
    _, y = animals()
    with pytest.warns(Clip2leWarning):
        fit = enhancer(machines=[10, 20, 30]).fit(votes=votes_on(y))
    with pytest.warns(Clip2leWarning, match="only reflect the machines"):
        assert fit.prevalence_ is not None and (fit.prevalence_["high"] == 1).all()
    assert [machine["name"] for machine in fit.summary_["machines"]] == ["10", "20", "30"]


def test_verified_labels_stay_and_score_the_annotators() -> None:
    X, y = animals()
    checked = with_mistakes(y, 2).iloc[:12]
    for verified in (checked, checked.to_dict(), checked.rename("label").reset_index()):
        fit = enhancer(machines=30).fit(X, votes=votes_on(y), verified=verified)
        assert fit.cleaned_ is not None and fit.annotators_ is not None
        assert fit.cleaned_["clean_label"].iloc[:12].tolist() == checked.tolist()
        assert not fit.suspects_.loc[checked.index, "flagged"].any()
        assert fit.annotators_["verified_ballots"].tolist() == [12, 12, 12]
        assert fit.annotators_["machine"].to_dict() == {10: False, 20: False, 30: True}
    assert fit.confusions_ is not None
    assert fit.confusions_[10].loc["cat", "cat"] > 0.7 > fit.confusions_[30].loc["cat", "cat"]


def test_verified_tags_may_be_none() -> None:
    X, y = animals()
    tags = pd.Series(
        [{kind, "wild"} if wild else {kind} for kind, wild in zip(y, X["wild"])], y.index
    )
    fit = enhancer().fit(X, tags, verified={y.index[0]: [], y.index[1]: ["wild", "cat"]})
    assert fit.cleaned_ is not None
    assert fit.cleaned_["clean_label"].iloc[:2].tolist() == [[], ["cat", "wild"]]
