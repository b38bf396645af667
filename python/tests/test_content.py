"""Text and images, and the example notebook. These download the default models."""

import ast
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from numpy.testing import assert_array_equal
from PIL import Image
from tables import enhancer

ROOT = Path(__file__).parents[2]


def test_a_list_of_texts_is_a_text_column() -> None:
    texts = [
        f"{verb} {thing}"
        for verb in ("I ate a tasty", "We drove a fast")
        for thing in ("one", "thing", "old one", "new one", "red one", "little thing", "big thing")
    ]
    y = ["food"] * 7 + ["cars"] * 7
    fit = enhancer().fit(texts, y)
    named = enhancer(text="body").fit(pd.DataFrame({"body": texts}), y)
    assert_array_equal(named.distribution_, fit.distribution_)
    new = ["A delicious meal", "Driving on the motorway"]
    assert fit.predict(new).tolist() == named.predict(new).tolist() == ["food", "cars"]
    assert fit.predict(pd.Series(new, name="other")).tolist() == ["food", "cars"]


def test_image_paths_are_relative_to_the_working_folder(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    paths = [Path(f"{i}.png") for i in range(10)]
    for i, path in enumerate(paths):
        pixels = rng.integers(0, 256 if i % 2 else 2, (32, 32, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(path)
    X, y = pd.DataFrame({"photo": paths}), ["dark", "noisy"] * 5
    fit = enhancer(image="photo").fit(X, y)
    assert fit.predict(paths[:2]).tolist() == y[:2]
    with pytest.raises((FileNotFoundError, ValueError), match="lost.png"):
        fit.predict(["lost.png"])
    assert fit.predict(pd.DataFrame({"photo": [Image.new("L", (1, 1))]})).tolist() == ["dark"]


def test_the_example_notebook(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    notebook = nbformat.read(ROOT / "examples/notebook/tickets.ipynb", 4)  # type: ignore[no-untyped-call]
    figures = (
        "[float(v) for v in [(flagged.suggested == flagged.truth).mean(), *accuracy.values()]]"
    )
    notebook.cells.append(nbformat.v4.new_code_cell(figures))  # type: ignore[no-untyped-call]
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output["data"] for output in outputs if "data" in output]
    assert any(data.get("text/html", "").startswith("<iframe") for data in shown)
    mended, classifier, on_soft, on_hard = ast.literal_eval(shown[-1]["text/plain"])
    assert mended > 0.8
    assert min(classifier, on_soft) > max(on_hard, 0.9)
    assert (tmp_path / "tickets.onnx").exists()
