"""A saved model, run in this process by onnxruntime."""

import json
import os
from typing import Any

import numpy as np
from scipy import sparse

from ._cells import some
from ._encoding import Encoding, Matrix, NeedsCommand
from ._few_rows import FewRows
from ._notices import Note
from ._rows import Rows

# Rows are encoded and run in batches of about this many cells, which bounds the memory in use.
_BATCH_CELLS = 1 << 20
_MOST_BATCH_ROWS = 4096

# The formats of saved model whose inputs are known here. A later one is left to the command.
_FORMATS = (1, 2, 3)


class Graph:
    """Gives what the features predict, exactly as `clip2le apply` does on rows without labels."""

    def __init__(self, onnx: bytes) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a pool of threads would not survive a fork
        options.log_severity_level = 3  # errors only
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
        metadata = self._session.get_modelmeta().custom_metadata_map
        if "clip2le.info" not in metadata:
            raise ValueError("this ONNX file was not saved by clip2le")
        self.info: dict[str, Any] = json.loads(metadata["clip2le.info"])
        self.schema: dict[str, Any] = self.info["schema"]
        self.columns: list[dict[str, Any]] = self.schema["features"] or []
        self.inputs = [tensor.name for tensor in self._session.get_inputs()]
        self.outputs = [tensor.name for tensor in self._session.get_outputs()]
        self._encoding = Encoding(self.columns)
        self._usual_range = _usual_range(json.loads(metadata.get("clip2le.bounds", "null")))
        self._feature_names = np.array(json.loads(metadata["clip2le.feature_names"]) or [])
        #: Whether the model's features are an array's columns, just as they stand.
        self.takes_array = not self.schema.get("content") and all(
            column == {"name": f"x{j}"} for j, column in enumerate(self.columns)
        )

    def output_width(self, output: str) -> int:
        return int(self._session.get_outputs()[self.outputs.index(output)].shape[1])

    def run(self, rows: Rows | FewRows, output: str, notes: list[Note]) -> Matrix:
        """Return an output for the rows, or raise NeedsCommand."""
        if not self._takes_features_alone(output):
            raise NeedsCommand
        if isinstance(rows, FewRows):
            return self._run_batch(self._encoding.encode(rows, notes), output, notes)
        size = min(max(_BATCH_CELLS // self._encoding.width, 1), _MOST_BATCH_ROWS)
        batches = (self._features(rows, i, i + size, notes) for i in range(0, len(rows), size))
        return np.concatenate([self._run_batch(batch, output, notes) for batch in batches])

    def _takes_features_alone(self, output: str) -> bool:
        if self.info["format"] not in _FORMATS or self.schema.get("content") or not self.columns:
            return False
        if self.inputs == ["features", "labels"]:
            return output == "feature_code" or self.info.get("unlabelled", False)
        return self.inputs == ["features"]

    def _features(self, rows: Rows, start: int, stop: int, notes: list[Note]) -> Matrix:
        is_whole = start == 0 and stop >= len(rows)
        part = rows.data if is_whole else rows.data[start:stop]
        if rows.is_frame:
            return self._encoding.encode(part, notes)
        if not self.takes_array or rows.width != len(self.columns):
            raise NeedsCommand
        dense = part.toarray() if sparse.issparse(part) else part
        return np.ascontiguousarray(dense, np.float32).reshape(-1, rows.width)

    def _run_batch(self, features: Matrix, output: str, notes: list[Note]) -> Matrix:
        if np.isinf(features).any():
            raise NeedsCommand  # which names the cell
        low, high = self._usual_range
        beyond = ((features < low) | (features > high)).any(axis=0)
        if beyond.any():
            text = "values far beyond the range that the model was fitted on were read as its edge"
            notes.append(
                Note("beyond-range", f"{text}, in {some(self._feature_names[beyond])}", True)
            )
        feed = {"features": features}
        if "labels" in self.inputs:
            unknown = (len(features), len(self.schema["labels"]))
            feed["labels"] = np.full(unknown, np.nan, np.float32)
        values: Matrix = self._session.run([output], feed)[0]
        return values


def _usual_range(bounds: dict[str, list[float]] | None) -> tuple[Any, Any]:
    """Return the limits past which `apply` warns: further from the bounds than those are apart."""
    if not bounds or not bounds["low"]:
        return -np.inf, np.inf
    low, high = np.array(bounds["low"], np.float32), np.array(bounds["high"], np.float32)
    span = np.where(np.isclose(low, high, atol=0), np.inf, high - low)  # a constant plays no part
    return low - span, high + span
