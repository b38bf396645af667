"""The Python code that the README and the manual show."""

import inspect
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_predict

from clip2le import LabelEnhancer

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [
    pytest.param(block, id=page.name)
    for page in PAGES
    for block in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    if "LabelEnhancer" in block
]
REVIEW = inspect.signature(LabelEnhancer.review)


def review_without_a_person(*args: Any, **kwargs: Any) -> Any:
    """A real review waits until its page is closed, so this only takes its arguments, and fits."""
    given = REVIEW.bind(*args, **kwargs).arguments
    return given["self"].fit(given["X"], given["y"])


@pytest.mark.filterwarnings("ignore::clip2le.Clip2leWarning")
@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_runs(block: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(LabelEnhancer, "review", review_without_a_person)
    y = pd.Series(["good", "bad"] * 15)
    X = pd.DataFrame({"review": [f"film {i} was {mood}" for i, mood in enumerate(y)]})
    names: dict[str, Any] = {"X": X, "y": y, "new_X": X[:2], "model": DummyClassifier()}
    names |= {"LabelEnhancer": LabelEnhancer, "cross_val_predict": cross_val_predict}
    exec(block, names)  # noqa: S102
    assert np.asarray(names["fit"].distribution_).sum(axis=1) == pytest.approx(1, abs=1e-4)
