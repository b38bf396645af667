"""Python reads a table as the command does."""

import io
from typing import Any

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from clip2le import Clip2leWarning, LabelEnhancer
from clip2le._images import image_cells
from clip2le._rows import read_rows

RANDOM = np.random.default_rng(0)
TRUTH = np.arange(120) % 3
X = RANDOM.normal(size=(120, 3)) + 3 * np.eye(3)[TRUTH]


def fit(*data: Any, votes: Any = None, **options: Any) -> LabelEnhancer:
    return LabelEnhancer(recode=False, **options).fit(*data, votes=votes)


def test_snorkels_matrix_is_read_as_ballots() -> None:
    truth = TRUTH % 2
    fires = RANDOM.random((120, 4)) < 0.7
    matrix = np.where(fires & (truth[:, None] == [0, 1, 0, 1]), truth[:, None], -1)
    fitted = fit(votes=matrix)
    assert fitted.classes_.tolist() == [0, 1]
    assert len(fitted.distribution_) == 120
    assert fitted.annotators_ is not None
    assert fitted.annotators_.ballots.sum() == (matrix >= 0).sum()
    with pytest.raises(ValueError, match=r"-1 for none; try fit\(\.\.\., votes"):
        fit(X, matrix)


def test_a_minus_one_that_people_agree_on_must_be_explained() -> None:
    signs = np.column_stack([TRUTH - 1] * 3)
    with pytest.raises(ValueError, match=r"'no_answer': -1} or .*'no_answer': 'none'"):
        fit(X, votes=signs)
    assert fit(X, votes=signs, options={"no_answer": "none"}).classes_.tolist() == [-1, 0, 1]
    assert fit(X, votes=signs, options={"no_answer": -1}).classes_.tolist() == [0, 1]


def test_minus_one_in_y() -> None:
    words = np.array(["cat", "dog", -1], dtype=object)[TRUTH]
    assert fit(X, words).classes_.tolist() == ["cat", "dog"]
    with pytest.warns(Clip2leWarning, match="took -1 as a class"):
        assert fit(X, TRUTH - 1).classes_.tolist() == [-1, 0, 1]


def test_peoples_answers_are_not_taken_for_labels() -> None:
    ratings = TRUTH[:, None] + RANDOM.integers(0, 2, (120, 3))
    words = [["cat", "dog", "cat"][: 2 + k % 2] for k in TRUTH]
    for y in [pd.DataFrame(ratings, columns=["ann", "bo", "cy"]), ratings.tolist(), words]:
        with pytest.raises(ValueError, match=r"fit\(\.\.\., votes="):
            fit(X, y)


def test_a_tools_table_of_votes() -> None:
    votes = pd.DataFrame(
        {
            "INPUT:image": np.repeat(np.arange(40), 3),
            "OUTPUT:result": np.repeat(["cat", "dog"], 60),
            "ASSIGNMENT:worker_id": ["bo", "ann", "cy"] * 40,
            "ASSIGNMENT:status": ["APPROVED", "SUBMITTED", "REJECTED"] * 40,
        }
    )
    with pytest.warns(Clip2leWarning, match="left out 'ASSIGNMENT:status'"):
        people = fit(votes=votes).annotators_
    assert people is not None
    assert people.ballots.tolist() == [40, 40]


def test_values_survive() -> None:
    frame = pd.DataFrame({"time": 1.7e9 + X[:, 0], "region": np.array(["NA", "EU"])[TRUTH // 2]})
    frame["y"] = TRUTH == 0
    for rows in [frame, frame.assign(region=0)]:
        fitted = fit(rows, "y")
        assert fitted.score(rows, "y") > 0.85
        assert "missing" not in [note.kind for note in fitted.notes_]
    by_columns = np.asfortranarray(X + 1e9)
    assert fit(by_columns, TRUTH).score(by_columns, TRUTH) > 0.9


def test_images_travel_in_the_table() -> None:
    file = io.BytesIO()
    Image.new("CMYK", (4, 3)).save(file, "JPEG")
    opened = Image.open(file)
    assert read_rows([None, opened, opened]).held_images() == ["x0"]
    frame = pd.DataFrame({"n": [1], "held": [{"bytes": file.getvalue(), "path": None}]})
    assert read_rows(frame).held_images() == ["held"]
    cells = image_cells("x0", read_rows([opened, None]).data["x0"])
    assert cells[0].startswith("data:image/*;base64,iVBORw0KGgo")  # PNG's signature
    assert cells[1] is pd.NA


def test_a_hugging_face_data_set() -> None:
    datasets = pytest.importorskip("datasets")
    names = ["no", "maybe", "yes"]
    label = np.where(np.arange(120) % 10 == 0, -1, TRUTH)
    data = datasets.Dataset.from_dict({"x": X.tolist(), "label": label.tolist()})
    data = data.cast_column("label", datasets.ClassLabel(names=names)).select(range(119, -1, -1))
    features = data.remove_columns("label")
    for arguments in [(data,), (data, "label"), (features, data["label"])]:
        fitted = fit(*arguments)
        assert fitted.classes_.tolist() == names
        assert (fitted.predict_proba(features).argmax(axis=1) == TRUTH[::-1]).mean() > 0.9
