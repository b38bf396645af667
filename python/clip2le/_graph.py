"""A saved model, run in this process by onnxruntime."""

import json
import os
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ._cells import some
from ._command import open_job
from ._feed import Cells, Matrix, NeedsCommand, finite, outline, strings
from ._few_rows import FewRows
from ._notices import Note, Wording
from ._rows import Rows

# Rows are run in batches of about this many cells, which bounds the memory in use.
_BATCH_CELLS = 1 << 20
_MOST_BATCH_ROWS = 4096

Feed = dict[str, NDArray[Any]]


class Graph:
    """Gives what the features predict, exactly as `clip2le apply` does on rows without labels.

    It runs the copy of the model that `clip2le export` writes, so the command alone decides how
    cells are encoded, and which of them deserve a warning.
    """

    def __init__(self, onnx: bytes) -> None:
        self._onnx = onnx
        saved = _open_session(onnx)
        metadata = saved.get_modelmeta().custom_metadata_map
        if "clip2le.info" not in metadata:
            raise ValueError("this ONNX file was not saved by clip2le")
        self.info: dict[str, Any] = json.loads(metadata["clip2le.info"])
        self.schema: dict[str, Any] = self.info["schema"]
        self.columns: list[dict[str, Any]] = self.schema["features"] or []
        self._inputs = [tensor.name for tensor in saved.get_inputs()]
        #: The width of each of the model's outputs.
        self.outputs = {tensor.name: int(tensor.shape[1]) for tensor in saved.get_outputs()}
        self._feature_names = np.array(json.loads(metadata["clip2le.feature_names"]) or [])
        self._names = {column["name"] for column in self.columns}
        self._numbers = [c["name"] for c in self.columns if c.keys() == {"name"}]
        self._strings = [c for c in self.columns if c.keys() != {"name"}]
        #: Whether the model's features are an array's columns, just as they stand.
        self.takes_array = not self.schema.get("content") and all(
            column == {"name": f"x{j}"} for j, column in enumerate(self.columns)
        )

    def run(self, rows: Rows | FewRows, output: str, notes: list[Note]) -> Matrix:
        """Return an output for the rows, or raise NeedsCommand."""
        if self._session is None or output != self._served_outputs[0]:
            raise NeedsCommand
        if isinstance(rows, FewRows):
            return self._run_batch(self._feed_table(rows), notes)
        size = min(max(_BATCH_CELLS // len(self._feature_names), 1), _MOST_BATCH_ROWS)
        batches = (self._feed(rows, i, i + size) for i in range(0, len(rows), size))
        return np.concatenate([self._run_batch(batch, notes) for batch in batches])

    @cached_property
    def _session(self) -> Any:
        """The exported copy, or None if all rows of this model need the command."""
        is_plain = all(column.get("kind", "boolean") == "boolean" for column in self._strings)
        has_offsets = any("offset" in column for column in self.columns)
        if self.schema.get("content") or not self.columns or not is_plain or has_offsets:
            return None
        wants_labels = "labels" in self._inputs and not self.info.get("unlabelled", False)
        if wants_labels and "distribution" in self.outputs:
            return None  # the command warns of this
        with open_job(Wording(frozenset()), False) as job:
            model, served = job.folder / "model.onnx", job.folder / "served.onnx"
            model.write_bytes(self._onnx)
            # Thousands of inputs, one for each number, would cost more than the model does.
            inputs = "columns" if self._strings else "matrix"
            try:
                job.run(
                    "export", model, flags={"inputs": inputs, "warnings": True, "output": served}
                )
            except ValueError:  # a column has a name that no input may have
                return None
            return _open_session(served.read_bytes())

    @cached_property
    def _served_outputs(self) -> list[str]:
        return [tensor.name for tensor in self._session.get_outputs()]

    @cached_property
    def _outlines(self) -> list[set[str | float]]:
        """Those of each string column's categories."""
        return [set(map(outline, column.get("categories", []))) for column in self._strings]

    def _feed(self, rows: Rows, start: int, stop: int) -> Feed:
        is_whole = start == 0 and stop >= len(rows)
        part = rows.data if is_whole else rows.data[start:stop]
        if rows.is_frame:
            return self._feed_table(part)
        if not self.takes_array or rows.width != len(self.columns):
            raise NeedsCommand
        dense = part.toarray() if sparse.issparse(part) else part
        return {"features": finite(dense).reshape(-1, rows.width)}

    def _feed_table(self, rows: pd.DataFrame | FewRows) -> Feed:
        cells = Cells(rows, self._names)
        numbers = cells.numbers(self._numbers)
        if not self._strings:
            return {"features": numbers}
        feed: Feed = dict(zip(self._numbers, numbers.T.copy()[:, :, None], strict=True))
        return feed | {c["name"]: strings(cells.column(c["name"])) for c in self._strings}

    def _run_batch(self, feed: Feed, notes: list[Note]) -> Matrix:
        values, *marks = self._session.run(None, feed)
        marked = dict(zip(self._served_outputs[1:], marks, strict=True))
        if "unseen" in marked:
            for k in np.flatnonzero(marked["unseen"].any(axis=0)):
                cells = feed[self._strings[k]["name"]][marked["unseen"][:, k], 0]
                notes.append(self._unseen_note(int(k), list(dict.fromkeys(cells))))
        if "beyond_range" in marked and marked["beyond_range"].any():
            names = self._feature_names[marked["beyond_range"].any(axis=0)]
            text = "values far beyond the range that the model was fitted on were read as its edge"
            notes.append(Note("beyond-range", f"{text}, in {some(names)}", True))
        result: Matrix = values
        return result

    def _unseen_note(self, k: int, texts: list[str]) -> Note:
        """Remark on strings that the graph does not know, unless the command might know them."""
        column = self._strings[k]
        if "categories" not in column or any(outline(text) in self._outlines[k] for text in texts):
            raise NeedsCommand
        text = f"column {column['name']!r} has categories that the model has not seen"
        return Note("unseen", f"{text}: {some(texts)}")


def _open_session(onnx: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a pool of threads would not survive a fork
    options.log_severity_level = 3  # errors only
    return onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
