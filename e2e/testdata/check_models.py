"""Check each STEM.onnx, and print how far its outputs are from STEM.npz and STEM.npy."""

import json
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd

rows = pd.read_csv(sys.argv[1])
largest = {}
for stem in sys.argv[2:]:
    with open(stem + ".onnx", "rb") as file:
        content = file.read()  # from bytes, so that no other file can be needed
    model = onnx.load_from_string(content)
    onnx.checker.check_model(model, full_check=True)
    assert model.ir_version == 8
    assert [(o.domain, o.version) for o in model.opset_import] == [("", 17)]
    names = {p.key: json.loads(p.value) for p in model.metadata_props}
    feed = {
        "features": rows[names["clip2le.feature_names"]].to_numpy(np.float32),
        "labels": rows[names["clip2le.label_names"]].to_numpy(np.float32),
    }
    want = {**np.load(stem + ".npz"), "distribution": np.load(stem + ".npy")}
    assert len(want) == 3
    got = onnxruntime.InferenceSession(content).run(list(want), feed)
    largest[stem] = max(float(np.abs(g - w).max()) for g, w in zip(got, want.values()))
print(json.dumps(largest))
