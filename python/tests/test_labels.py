"""The forms of y, of votes and of known rows, and the results that go with them."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from tables import ANIMALS, animals, enhancer, votes_on

from clip2le import Clip2leNote, Clip2leWarning
from clip2le._inputs import read_labelled
from clip2le._labels import read_labels


@pytest.mark.parametrize(
    "classes",
    [
        [-1, 2, 10],
        ["Cat", "cat", "cat "],
        ["", "?", "NA"],
        ["=1+1", "[a, b]", "a;b"],
        ["Legs", "row", "weight"],
        [0.5, 1.5, 2.5],
    ],
)
def test_classes_keep_their_own_values(classes: list[Any]) -> None:
    X, species = animals()
    y = species.map(dict(zip(ANIMALS, classes, strict=True))).astype("category")
    fit = enhancer().fit(X, y)
    assert fit.classes_.tolist() == fit.distribution_.columns.tolist() == classes
    assert fit.suspects_["given"].loc[X.index].tolist() == y.tolist()
    assert fit.score(X, y) > 0.8
    assert_allclose(fit.predict_distribution(X, y), fit.distribution_, atol=0.35)
    through_the_command = fit.predict_proba(X.assign(coat=X["coat"] + " "))
    assert_allclose(through_the_command, fit.predict_proba(X), atol=1e-6)


def test_a_wrong_label_tops_the_suspects_and_a_missing_one_is_predicted() -> None:
    X, y = animals(150)
    fattest, thinnest = X["weight"].idxmax(), X["weight"].idxmin()
    y[fattest], y[thinnest] = "cat", None
    fit = enhancer().fit(X, y)
    worst = fit.suspects_.iloc[0]
    assert (worst.name, worst["given"], worst["suggested"]) == (fattest, "cat", "fox")
    assert X.index[worst["row"]] == fattest
    assert fit.distribution_.loc[thinnest].idxmax() == "cat"
    assert fit.labels_are_ == "consensus"
    assert fit.annotators_ is None


def test_every_form_of_tags_gives_one_result() -> None:
    X, y = animals()
    tags = [[kind, "wild"] if wild else [kind] for kind, wild in zip(y, X.pop("wild"), strict=True)]
    names = ["cat", "dog", "fox", "wild"]
    matrix = pd.DataFrame([[name in row for name in names] for row in tags], columns=names)
    fit = enhancer().fit(X, tags)
    assert fit.classes_.tolist() == names
    assert fit.suspects_["given"].loc[X.index].tolist() == tags
    assert fit.ask_next_ is None
    sets = [set(row) for row in tags]
    nested = matrix.astype(int).to_numpy().tolist()
    for form in (sets, pl.Series(tags), matrix, nested, sparse.csr_array(matrix)):
        assert_array_equal(enhancer().fit(X, form).distribution_, fit.distribution_)

    joined = [";".join(row) for row in tags]
    assert_array_equal(enhancer(tag_separator=";").fit(X, joined).distribution_, fit.distribution_)
    with pytest.warns(Clip2leWarning, match="tag_separator=';'"):
        enhancer().fit(X, joined)


def test_every_form_of_votes_gives_one_result() -> None:
    X, y = animals()
    votes = votes_on(y)
    fit = enhancer().fit(X, votes=votes)
    assert fit.labels_are_ == "votes"
    assert fit.annotators_ is not None and fit.ask_next_ is not None
    assert fit.annotators_["reliability"].idxmin() == 30
    assert fit.annotators_["ballots"].tolist() == [len(X)] * 3
    assert sorted(fit.ask_next_.index) == sorted(X.index)
    assert fit.summary_["self_check"]["ballots"] > 0

    by_position = votes.assign(id=X.index.get_indexer(votes["id"])).rename(columns={"id": "row"})
    crowd_kit = votes.rename(columns={"id": "task", "annotator": "worker"})
    wide = votes.pivot(index="id", columns="annotator", values="label")  # in its own order
    with_id = pl.from_pandas(X.rename_axis("id").reset_index())
    for rows, form in [
        (X, by_position),
        (X, crowd_kit),
        (X, wide),
        (X, wide.loc[X.index].to_numpy()),
        (with_id, pl.from_pandas(votes)),
    ]:
        got = enhancer().fit(rows, votes=form).distribution_
        assert_allclose(np.asarray(got), fit.distribution_, atol=1e-6)


def test_ballots_find_their_rows_among_several_ids() -> None:
    X = pd.DataFrame({"ID": [2, 1, 0], "weight": [1.0, 2.0, 3.0]})
    votes = pd.DataFrame({"id": [0, 1, 2], "task": [0, 0, 1], "label": ["a", "b", "a"]})
    with pytest.warns(Clip2leNote, match="left out 'id' of the votes"):
        rows, ballots = read_labelled(X, None, votes.assign(Count=[1, 1, 2]), None)
    assert rows.names == ["weight"]
    assert_array_equal(ballots.row, [2, 2, 1, 1])


def test_numbers_that_could_be_counts_or_answers_bring_a_note() -> None:
    X = pd.DataFrame({"weight": [1.0, 2.0]})
    with pytest.warns(Clip2leNote, match="'cat', 'dog', as people; .* pass them as y"):
        read_labelled(X, None, pd.DataFrame({"cat": [3, 1], "dog": [0, 2]}), None)
    with pytest.warns(Clip2leNote, match="counts of votes for 2 labels; .* give sets"):
        read_labelled(X, [[1, 2], [3, 4]], None, None)


def test_votes_as_a_consensus_describe_no_annotators() -> None:
    X, y = animals()
    fit = enhancer(labels_are="consensus").fit(X, votes=votes_on(y))
    assert (fit.labels_are_, fit.annotators_) == ("consensus", None)


def test_counts_equal_nameless_votes() -> None:
    X, y = animals()
    votes = votes_on(y).drop(columns="annotator")
    counts = pd.crosstab(votes["id"], votes["label"]).loc[X.index]
    fit = enhancer().fit(X, counts)
    assert fit.labels_are_ == "votes"
    assert_allclose(enhancer().fit(X, votes=votes).distribution_, fit.distribution_, atol=0.02)
    assert_allclose(fit.predict_distribution(X, counts), fit.predict_distribution(X, votes=votes))
    assert_allclose(fit.predict_distribution(X, [None] * len(X)), fit.predict_proba(X), atol=1e-6)


def test_votes_alone() -> None:
    _, y = animals()
    votes = votes_on(y)
    votes.loc[votes["id"] == y.index[5], "label"] = None
    fit = enhancer().fit(votes=votes)
    soft = fit.distribution_
    assert soft.index.tolist() == y.index.tolist()
    assert (soft.idxmax(axis=1) == y).mean() > 0.8
    assert (fit.predict_distribution(None, votes=votes).idxmax(axis=1) == y).mean() > 0.7

    only_ids = pd.DataFrame({"id": y.index[::-1]})
    assert_allclose(enhancer().fit(only_ids, votes=votes).distribution_[::-1], soft, atol=0.02)


def test_a_gap_leaves_integer_classes_integers() -> None:
    cells = [None, 1, 2, 1]
    for y in (cells, pd.array(cells, dtype="Int64"), pd.Categorical(cells), pl.Series(cells)):
        assert read_labels(y).classes.dtype.kind == "i"
    X, _ = animals(40)
    given = enhancer().fit(X, cells * 10).suspects_["given"].loc[X.index]
    assert repr(given.tolist()) == repr(cells * 10)


def test_new_labels_are_matched_by_value_and_then_by_name() -> None:
    assert_array_equal(
        read_labels([1, 0], classes=np.array([False, True])).values, [[0, 1], [1, 0]]
    )
    assert_array_equal(read_labels([1, "1"], classes=np.array([1, "1"], object)).values, np.eye(2))
    assert_array_equal(read_labels([1, 2], classes=np.array(["1", "2"], object)).values, np.eye(2))


def test_votes_on_other_rows_are_left_out_with_a_warning() -> None:
    X, y = animals()
    with pytest.warns(Clip2leWarning, match="left out 30 votes whose 'id' is not in the index"):
        assert len(enhancer().fit(X.iloc[10:], votes=votes_on(y)).distribution_) == 80


def test_known_rows_are_found_by_index_and_by_label() -> None:
    X, y = animals()
    known = 70 * pd.get_dummies(y, dtype=int).iloc[20:5:-1, ::-1] + 10
    soft = enhancer(labels_are="top").fit(X, y, known=known).distribution_
    assert_allclose(soft.loc[known.index, known.columns], known / 100, atol=1e-6)

    rows, by_id = (table.rename_axis("id").reset_index() for table in (X, known))
    again = enhancer(labels_are="top").fit(rows, y.tolist(), known=by_id).distribution_
    assert_allclose(again, soft, atol=1e-6)


def test_labels_in_another_order_bring_a_warning() -> None:
    X, y = animals()
    with pytest.warns(Clip2leWarning, match=r"try y.loc\[X.index\]"):
        fit = enhancer().fit(X, y.sort_index())
    with pytest.warns(Clip2leWarning, match=r"try y.loc\[X.index\]"):
        fit.score(X, y.sort_index())
    with pytest.raises(ValueError, match="X has 1 rows, but y has 90"):
        fit.score(X.iloc[:1], y)


def test_labels_among_the_features_bring_a_warning() -> None:
    X, y = animals()
    with pytest.warns(Clip2leWarning, match="X holds the labels themselves, in 'species'"):
        enhancer().fit(X.join(y), y)


def test_bad_labels_are_named() -> None:
    X, y = animals()
    votes = votes_on(y)
    cases: list[tuple[dict[str, Any], str]] = [
        ({}, "give y, or votes"),
        ({"y": y, "votes": votes}, "not both"),
        ({"y": X["weight"]}, "continuous"),
        ({"y": ["cat"] * len(X)}, "only one class"),
        ({"y": [None] * len(X)}, "no row has a label"),
        ({"y": pd.DataFrame({"ann": y, "bo": y})}, "pass it as votes"),
        ({"y": pd.concat([y, y], axis=1)}, "y has two columns named 'species'"),
        ({"votes": votes[["id", "label"]].assign(count=0.5)}, "must count people, and has 0.5"),
        ({"y": np.full((len(X), 3), -5)}, '^y: .*"-5" is not a label'),
        ({"votes": votes.assign(id=1)}, "no 'id' of the votes, such as 1, is in the index of X"),
        ({"votes": votes.drop(columns="id")}, "nothing says which row"),
        ({"votes": votes.drop(columns="label")}, "votes needs the columns"),
        ({"y": y, "known": pd.DataFrame({"cat": [1]}, index=["zz"])}, "rows that X lacks: 'zz'"),
        ({"y": y, "known": pl.DataFrame({"cat": [1]})}, "known needs a column 'row'"),
    ]
    for arguments, message in cases:
        with pytest.raises(ValueError, match=message):
            enhancer().fit(X, **arguments)
