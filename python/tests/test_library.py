"""Which ONNX Runtime the command is given."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import clip2le
from clip2le import _binary


def install(site: Path, name: str, files: list[str]) -> None:
    """Lay out a package as pip does, with empty files."""
    record = site / f"{name}-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    (record / "RECORD").write_text("".join(f"{file},,\n" for file in files))
    for file in files:
        (site / file).parent.mkdir(parents=True, exist_ok=True)
        (site / file).touch()


@pytest.mark.skipif(sys.platform != "linux", reason="the names are those of Linux")
def test_pips_gpu_build_and_nvidia_libraries_are_offered(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    library = "onnxruntime/capi/libonnxruntime.so.1.0"
    install(tmp_path, "onnxruntime_gpu", [library])
    install(tmp_path, "nvidia_cudnn_cu13", ["nvidia/cudnn/lib/libcudnn.so.9"])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", "/mine")
    variables = _binary.environment()
    assert variables["CLIP2LE_ORT_OFFERED"].split(":")[0] == str(tmp_path / library)
    searched = variables["LD_LIBRARY_PATH"].split(":")
    assert searched[0] == "/mine"
    assert str(tmp_path / "nvidia/cudnn/lib") in searched


def test_a_config_file_chooses_the_library_as_flags_do(tmp_path: Path) -> None:
    variables = {k: v for k, v in os.environ.items() if k != "CLIP2LE_ORT_LIBRARY"}
    variables["XDG_CACHE_HOME"] = str(tmp_path)
    variables["PYTHONPATH"] = str(Path(clip2le.__file__).parents[1])

    def status(*words: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "clip2le", "runtime", "status", *words]
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)

    assert "capi" in status().stdout
    config = tmp_path / "settings.yaml"
    for name, value in {"provider": "cuda", "ort-library": "lost.so"}.items():
        config.write_text(f"{name}: {value}\n")
        by_config, by_flag = status("--config", str(config)), status(f"--{name}={value}")
        assert (by_config.stdout, by_config.stderr) == (by_flag.stdout, by_flag.stderr)


def test_a_model_loaded_for_cuda_never_falls_back_on_the_cpu(tmp_path: Path) -> None:
    X = np.random.default_rng(0).normal(size=(40, 2))
    path = tmp_path / "model.onnx"
    clip2le.LabelEnhancer(recode=False).fit(X, X[:, 0] > 0).save(path)
    assert clip2le.load(path, provider="cpu").predict_proba(X).shape == (40, 2)
    with pytest.raises(ValueError, match="cannot use CUDA"):
        clip2le.load(path, provider="cuda", device=99).predict_proba(X)
