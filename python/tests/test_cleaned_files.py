"""The command's cleaned table and agreement, as other libraries read and compute them."""

import datetime
import decimal
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from crowdkit.metrics.data import alpha_krippendorff
from tables import animals, command, votes_on

from clip2le import _binary

ADDED = ["clean_label", "clean_confidence", "clean_changed"]


def clean(data: Path, out: Path, *flags: str) -> None:
    chosen = ["--labels=species", "--features=weight", "--no-recode"]
    command("enhance", data, *chosen, *flags, "--cleaned", out)


def typed_frame() -> pd.DataFrame:
    X, y = animals(30)
    rows = np.arange(len(X))
    return X.assign(
        species=y,
        small=rows.astype("int8"),
        huge=np.uint64(2**63) + rows.astype("uint64"),
        half=(rows / 3).astype("float32"),
        gap=pd.array([None, *rows[1:]], dtype="Int64"),
        size=pd.Categorical(np.array(["S", "L"])[rows % 2], ["S", "M", "L"], ordered=True),
        seen=pd.date_range("2024-03-30 12:00", periods=len(X), tz="Europe/Paris"),
        born=[datetime.date(2020, 1, 1 + row) for row in rows],
        price=[decimal.Decimal("1.10")] * len(X),
        note=[None, " =1+1 ", "NA"] * 10,
        vector=[[row, 0.5] for row in rows],
        nested=[{"tags": ["a", "b"][: row % 3], "n": row} for row in rows],
        raw=[b"\xff\x00"] * len(X),
    )


def test_parquet_keeps_every_type_when_cleaned_twice(tmp_path: Path) -> None:
    data, once, twice = (tmp_path / f"{name}.parquet" for name in ("data", "once", "twice"))
    typed_frame().to_parquet(data, row_group_size=7, write_statistics=False)
    clean(data, once)
    clean(once, twice)
    for path in (once, twice):
        pd.testing.assert_frame_equal(
            pd.read_parquet(path).drop(columns=ADDED), pd.read_parquet(data)
        )
        assert pl.read_parquet(path).drop(ADDED).equals(pl.read_parquet(data))
        assert pq.read_schema(path).field("clean_label").type == pa.string()


@pytest.mark.parametrize("extension", ["csv", "parquet", "jsonl"])
def test_a_csv_keeps_its_values_in_every_format(tmp_path: Path, extension: str) -> None:
    X, y = animals(30)
    data, out = tmp_path / "data.csv", tmp_path / f"cleaned.{extension}"
    X.assign(species=y, note=[" a, b\n", 'said "no"', "x"] * 10).to_csv(data)
    clean(data, out)
    if extension == "jsonl":
        cleaned = pd.read_json(out, lines=True, precise_float=True)
    else:
        cleaned = pd.read_csv(out) if extension == "csv" else pd.read_parquet(out)
    pd.testing.assert_frame_equal(cleaned.drop(columns=ADDED), pd.read_csv(data), rtol=1e-14)


def test_alpha_is_crowd_kits(tmp_path: Path) -> None:
    votes = votes_on(animals()[1]).sample(frac=0.8, random_state=0)
    votes.to_csv(tmp_path / "votes.csv", index=False)
    words = [_binary.path(), "enhance", "votes.csv", "-o", "soft.csv", "--json"]
    printed = subprocess.run(words, cwd=tmp_path, capture_output=True, check=True).stdout
    found = json.loads(printed)["agreement"]
    long = votes.rename(columns={"id": "task", "annotator": "worker"})
    assert found["alpha"] == pytest.approx(alpha_krippendorff(long))
    is_cat = long.assign(label=long["label"] == "cat")
    assert found["by_label"]["cat"] == pytest.approx(alpha_krippendorff(is_cat))
