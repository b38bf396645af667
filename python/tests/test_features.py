"""The forms of X."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from tables import animals, command, enhancer

from clip2le import LabelEnhancer


def test_a_fit_equals_the_commands(tmp_path: Path) -> None:
    X, y = animals()
    X.join(y).to_csv(tmp_path / "rows.csv", index=False)
    command("enhance", tmp_path / "rows.csv", "--labels=species", "-o", tmp_path / "soft.csv")

    soft = LabelEnhancer().fit(X, y).distribution_

    assert_allclose(soft, pd.read_csv(tmp_path / "soft.csv"), atol=1e-6)
    assert soft.index.equals(X.index)
    assert soft.columns.tolist() == ["cat", "dog", "fox"]


def test_every_form_of_numbers_gives_one_result_in_its_own_form() -> None:
    X, y = animals()
    array = X[["weight", "legs"]].to_numpy()
    want = enhancer().fit(array, y.tolist()).distribution_
    assert isinstance(want, np.ndarray)
    forms: list[tuple[Any, type]] = [
        (array.tolist(), np.ndarray),
        (np.asfortranarray(array), np.ndarray),
        (sparse.coo_array(array), np.ndarray),
        (pd.DataFrame(array), pd.DataFrame),
        (pd.DataFrame(array, columns=[7, 0]).convert_dtypes(), pd.DataFrame),
        (pl.DataFrame(array), pl.DataFrame),
    ]
    for form, result in forms:
        fit = enhancer().fit(form, y.tolist())
        assert isinstance(fit.distribution_, result)
        assert_array_equal(np.asarray(fit.distribution_), want)
        assert fit.predict_proba(form).shape == want.shape


def test_polars_equals_pandas_on_categories_and_gaps() -> None:
    X, y = animals()
    X.iloc[3, 0] = X.iloc[4, 2] = np.nan
    frame = pl.from_pandas(X).with_columns(pl.col("coat").cast(pl.Categorical))
    got, want = enhancer().fit(frame, pl.Series(y.tolist())), enhancer().fit(X, y)
    assert_array_equal(got.distribution_.to_numpy(), want.distribution_)
    assert_array_equal(got.predict_proba(frame), want.predict_proba(X))


def test_column_types_keep_their_meaning() -> None:
    X, y = animals()
    steps = np.arange(len(X))
    X = X.assign(
        zone=pd.Categorical(np.array(["01", "1", "2"])[steps // 2 % 3]),
        size=pd.cut(X["weight"], 2),
        floor=steps % 2 + 10,
        born=pd.Timestamp("2024-01-01") + pd.to_timedelta(steps, "D"),
        slept=pd.to_timedelta(steps, "h"),
        toys=[["ball", "rope"][: i % 3] for i in steps],
    )
    fit = enhancer(categorical="floor").fit(X, y)
    columns = {column["name"]: column for column in fit.model_._graph.columns}
    assert sorted(columns["zone"]["categories"]) == ["01", "1", "2"]
    assert len(columns["size"]["categories"]) == 2
    assert columns["floor"]["categories"] == ["10", "11"]
    assert columns["born"]["kind"] == "date"
    assert columns["slept"] == {"name": "slept"}
    assert columns["toys"] == {"name": "toys", "categories": ["ball", "rope"], "kind": "tags"}
    assert (fit.predict(X) == y).mean() > 0.9


def test_the_callers_data_is_left_alone() -> None:
    X, y = animals()
    X["coat"] = X["coat"].astype("category")
    before = X.copy()
    enhancer().fit(X, y).predict_distribution(X, y)
    pd.testing.assert_frame_equal(X, before)


@pytest.mark.parametrize(
    ("params", "change", "message"),
    [
        ({"text": "cot"}, lambda X: X, "text names 'cot', but X has only 'weight', "),
        ({"categorical": [False, True]}, lambda X: X, "not True or False"),
        ({}, lambda X: X.iloc[1:], "X has 89 rows, but y has 90"),
        ({}, lambda X: X[["legs", "legs"]], "X has two columns named 'legs'"),
        ({}, lambda X: X.assign(weight=np.inf), 'X: .*column "weight"'),
    ],
)
def test_bad_rows_are_named(params: dict[str, Any], change: Any, message: str) -> None:
    X, y = animals()
    with pytest.raises(ValueError, match=message):
        enhancer(**params).fit(change(X), y)
