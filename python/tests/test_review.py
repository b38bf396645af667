"""A review from Python, with requests in place of a person."""

import json
import re
import threading
import time
import urllib.request
from pathlib import Path
from typing import Any

import pandas as pd
import pytest
from tables import animals, enhancer

pytestmark = pytest.mark.filterwarnings("ignore::clip2le.Clip2leNote")


def reviewed(
    capsys: pytest.CaptureFixture[str], X: Any, y: Any, verified: Path, decisions: dict[int, int]
) -> Any:
    """Run a review in which the rows at some positions get the labels with some numbers."""
    fit = enhancer()
    review = threading.Thread(
        target=fit.review, args=(X, y), kwargs={"verified": verified, "browser": False}
    )
    review.start()
    printed = ""
    while not (address := re.search(r"http://127\.0\.0\.1:\d+/\w+/", printed)):
        assert review.is_alive()
        time.sleep(0.05)
        printed += capsys.readouterr().out
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        for row, label in decisions.items():
            body = json.dumps({"row": row, "labels": [label]}).encode()
            direct.open(address[0] + "decide", body).close()
    finally:
        direct.open(address[0] + "finish", b"").close()
        review.join()
    return fit


def test_decisions_follow_the_index_and_reach_the_fit(
    capsys: pytest.CaptureFixture[str], tmp_path: Path
) -> None:
    X, y = animals()
    X.index = y.index = pd.Index([f"pet {i}" for i in range(len(X))], name="pet")
    classes = sorted(y.unique())
    other = (classes.index(y.iloc[3]) + 1) % len(classes)
    file = tmp_path / "verified.csv"

    fit = reviewed(capsys, X, y, file, {3: other})
    assert file.read_text() == f"pet,label\npet 3,{classes[other]}\n"
    assert fit.cleaned_.loc["pet 3", "clean_label"] == classes[other]
    assert fit.predict_distribution(X[:2], y[:2]).shape == (2, len(classes))

    reordered = reviewed(capsys, X[::-1], y[::-1], file, {})
    refit: Any = enhancer().fit(X, y, verified=pd.read_csv(file))
    for later in reordered, refit:
        assert later.cleaned_.loc["pet 3", "clean_label"] == classes[other]


def test_a_review_without_decisions_still_fits(
    capsys: pytest.CaptureFixture[str], tmp_path: Path
) -> None:
    X, y = animals()
    numbers = X.select_dtypes("number").to_numpy()
    fit = reviewed(capsys, numbers, y.to_numpy(), tmp_path / "verified.csv", {})
    assert len(fit.cleaned_) == len(X)
    assert list(tmp_path.iterdir()) == []


def test_only_posterior_can_be_reviewed() -> None:
    with pytest.raises(ValueError, match="posterior"):
        enhancer(method="lp").review(*animals(), verified="verified.csv")
