"""New rows: in this process, through the command, and after saving."""

import pickle
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from tables import animals, command, enhancer

import clip2le
from clip2le import Clip2leNote, Clip2leWarning, LabelEnhancer


def rows() -> tuple[pd.DataFrame, pd.Series]:
    X, y = animals()
    return X.assign(floor=pd.Categorical(np.arange(len(X)) % 3 + 1)), y


@pytest.fixture(scope="module")
def fit() -> LabelEnhancer:
    return LabelEnhancer(epochs=3).fit(*rows())


def applied(fit: LabelEnhancer, X: pd.DataFrame, folder: Path) -> Any:
    fit.save(folder / "model.onnx")
    X.to_csv(folder / "new.csv", index=False)
    command("apply", folder / "model.onnx", folder / "new.csv", "-o", folder / "soft.npy")
    return np.load(folder / "soft.npy")


def drawn(cells: dict[str, list[Any]], count: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            name: [pool[k] for k in rng.integers(len(pool), size=count)]
            for name, pool in cells.items()
        }
    )


PLAIN: dict[str, list[Any]] = {
    "floor": [1, 2.0, 3, 9, None],
    "wild": [True, False, None, "yes", "N", 1],
    "coat": ["Black", "BLACK", "brown", "red fur", "green", None, "", "NA"],
    "legs": [2, 4, None],
    "weight": [0.1, 5.5, np.nan, 1e6],
    "unused": ["x"],
}
UNTIDY: dict[str, list[Any]] = {
    **PLAIN,
    "floor": ["1", "02", "3.0", " 1"],
    "wild": [" yes", "0", True],
    "coat": ["bLACK", " brown", "red  fur", "red-fur", "'brown"],
    "legs": ["4", 2, "?"],
}


def test_plain_rows_equal_apply_and_start_no_process(
    fit: LabelEnhancer, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    X = drawn(PLAIN, 5000, seed=0)  # more than one batch
    want = applied(fit, X, tmp_path)
    fit.predict_proba(rows()[0])  # the first call exports the graph
    monkeypatch.delattr(subprocess, "Popen")
    with pytest.warns(Clip2leWarning, match="has not seen|far beyond") as caught:
        assert_allclose(fit.predict_proba(X), want, atol=1e-6)
    assert {warning.filename for warning in caught} == {__file__}
    in_fitted_order = X[list(fit.feature_names_in_)]
    for i in range(20):
        row = in_fitted_order.iloc[[i]]
        for form in (
            row,
            row.iloc[0].to_dict(),
            row.to_numpy(),
            pl.DataFrame([row.iloc[0].to_dict()]),
        ):
            assert_allclose(fit.predict_proba(form), want[[i]], atol=1e-6)


def test_a_value_far_out_of_range_brings_a_warning(fit: LabelEnhancer) -> None:
    with pytest.warns(Clip2leWarning, match="far beyond the range .* in 'weight'$"):
        fit.predict_proba(rows()[0].assign(weight=1e6))


@pytest.mark.parametrize("column", ["floor", "wild", "coat", "legs"])
def test_untidy_rows_equal_apply(fit: LabelEnhancer, tmp_path: Path, column: str) -> None:
    X = drawn(PLAIN | {column: UNTIDY[column]}, 40, seed=1)
    assert_allclose(fit.predict_proba(X), applied(fit, X, tmp_path), atol=1e-6)


def test_columns_named_like_labels_are_not_read_as_labels(fit: LabelEnhancer) -> None:
    X = drawn(UNTIDY, 10, seed=2)
    assert_array_equal(fit.predict_proba(X.assign(cat=1, dog=0, fox=0)), fit.predict_proba(X))


def test_an_array_is_matched_by_position(fit: LabelEnhancer) -> None:
    X, _ = rows()
    assert_array_equal(fit.predict_proba(X.to_numpy()), fit.predict_proba(X))
    with pytest.raises(ValueError, match="X has 2 features, but LabelEnhancer is expecting 5"):
        fit.predict_proba(np.ones((1, 2)))
    with pytest.raises(ValueError, match='^X lacks .*"legs"'):
        fit.predict_proba(X.drop(columns="legs"))


def categories_and_kinds() -> tuple[np.ndarray, np.ndarray]:
    """Four categories tell three kinds. Three would only repeat the labels, and be left out."""
    category = np.arange(60) % 4
    return category, category % 3


def test_an_array_with_categories_and_an_empty_column_is_predicted_here(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    category, kind = categories_and_kinds()
    X = np.column_stack([np.full(60, np.nan), category + 20240101, np.arange(60) % 7])
    fit = enhancer(categorical=1).fit(X, kind)
    fit.predict(X)  # the first call exports the graph
    monkeypatch.delattr(subprocess, "Popen")
    assert_array_equal(fit.predict(X), kind)
    assert_array_equal(fit.predict(X[:3]), kind[:3])
    with pytest.raises(ValueError, match=r"had no names; .* X.to_numpy\(\)"):
        fit.predict(pd.DataFrame(X, columns=["a", "b", "c"]))


def test_a_column_named_like_an_output_of_the_graph_is_read() -> None:
    category, kind = categories_and_kinds()
    X = pd.DataFrame({"unseen": np.array(list("abcd"))[category], "day": np.arange(60)})
    assert_array_equal(enhancer().fit(X, kind).predict(X), kind)


def test_float32_categories_are_recognised() -> None:
    category, kind = categories_and_kinds()
    doses = np.array([0.1, 0.2, 0.3, 0.4], np.float32)
    X = pd.DataFrame({"dose": doses[category], "day": np.arange(60)})
    assert_array_equal(enhancer(categorical="dose").fit(X, kind).predict(X), kind)


def test_numbers_as_column_names_are_matched_by_name() -> None:
    X, y = animals()
    X, ticks = X.set_axis([2, 0, 3, 1], axis=1), pd.get_dummies(y).set_axis([1, 2, 0], axis=1)
    fit = enhancer().fit(X, ticks)
    assert_array_equal(fit.predict_proba(X.sort_index(axis=1)), fit.predict_proba(X))
    assert fit.score(X, ticks.sort_index(axis=1)) == fit.score(X, ticks.to_numpy()) > 0.8
    assert fit.ask_next_ is not None  # each row has one class


def test_wide_sparse_rows_equal_apply(tmp_path: Path) -> None:
    X = sparse.random_array((60, 3000), density=0.01, rng=0, format="csr")
    fit = enhancer().fit(X, np.arange(60) % 3)
    fit.save(tmp_path / "model.onnx")
    sparse.save_npz(tmp_path / "new.npz", X)
    command("apply", tmp_path / "model.onnx", tmp_path / "new.npz", "-o", tmp_path / "soft.npy")
    assert_allclose(fit.predict_proba(X), np.load(tmp_path / "soft.npy"), atol=1e-6)


def test_labels_move_a_new_rows_distribution(fit: LabelEnhancer) -> None:
    X, _ = rows()
    alone = fit.predict_distribution(X)
    assert alone.index.equals(X.index)
    assert (fit.predict_distribution(X, ["dog"] * len(X))["dog"] > alone["dog"]).mean() > 0.9
    with pytest.warns(Clip2leNote, match="has not seen: 'emu'"):
        assert_allclose(fit.predict_distribution(X, ["emu"] * len(X)), alone, atol=1e-6)


def test_a_model_survives_pickle_and_save(fit: LabelEnhancer, tmp_path: Path) -> None:
    X, y = rows()
    want = fit.predict_proba(X)
    assert_array_equal(pickle.loads(pickle.dumps(fit)).predict_proba(X), want)
    fit.save(tmp_path / "model.onnx")
    model = pickle.loads(pickle.dumps(clip2le.load(tmp_path / "model.onnx")))
    assert model.classes_.tolist() == ["cat", "dog", "fox"]
    assert_array_equal(model.predict_proba(X), want)
    assert_array_equal(model.predict_distribution(X, y), fit.predict_distribution(X, y))
    assert [file.name for file in tmp_path.iterdir()] == ["model.onnx"]


def test_load_refuses_other_files() -> None:
    with pytest.raises(ValueError, match="test_model.py is not a model that clip2le saved"):
        clip2le.load(__file__)
