"""Runs the Spark examples on the demo's songs as untidy Parquet.

Usage: spark_songs.py EXAMPLES TEXT_MODEL. For each NAME of "served" and "text", the folder NAME
holds the data, NAME.onnx the model, and NAME.csv Spark's result in the order of the ids. Both runs
share one JVM.
"""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

examples, text_model = sys.argv[1:]
os.environ["CLIP2LE_TEXT_MODEL"] = text_model


def untidy_songs():
    songs = pd.read_csv("songs.csv")
    moods = songs.iloc[:, -6:]
    songs = songs.iloc[:, :-6].copy()
    songs["song"] = 2**60 + np.arange(len(songs))  # a float64 would lose the last digits
    songs["genre"] = np.where(songs.pop("energy") > 0, "Hard rock", "folk")
    songs.loc[::7, "genre"] = " hARD  ROCK"
    songs.loc[3::100, "genre"] = "N/A"
    songs.loc[405::200, "genre"] = [f"rare {i}" for i in songs.index[405::200]]
    songs["live"] = pd.array(songs.pop("reverb") > 0, "boolean")
    songs["beats"] = pd.array((songs.pop("tempo") * 10).round(), "Int64")
    songs["released"] = pd.to_datetime(songs.pop("bass") * 3000, unit="D").dt.date
    for k, name in enumerate(["genre", "live", "beats", "released", "loudness"]):
        songs.loc[k + 10 :: 50, name] = None
    return songs, moods


def write(name, rows):
    table = pa.Table.from_pandas(rows, preserve_index=False)
    Path(name).mkdir()
    for k, part in enumerate(np.array_split(np.arange(len(rows)), 4)):
        pq.write_table(table.take(part), f"{name}/{k}.parquet")


def clip2le(line):
    subprocess.run([os.environ["CLIP2LE_BINARY"], *line.split(), "--quiet"], check=True)


def spark(name, script, line):
    sys.argv[1:] = line.split()
    runpy.run_path(f"{examples}/{script}", run_name="__main__")
    pd.read_parquet(f"{name}-soft").sort_values("song").to_csv(f"{name}.csv", index=False)


songs, moods = untidy_songs()

write("served", songs)
songs.join(moods).head(400).to_parquet("train.parquet")
clip2le("enhance train.parquet --labels last:6 --id song --save served.onnx")
clip2le("export served.onnx --inputs columns -o columns.onnx")
spark("served", "apply.py", "columns.onnx served served-soft song")

songs["review"] = [f"a {mood} song" for mood in moods.idxmax(axis=1)]
songs.loc[::30, "review"] = None
write("text", songs.join(moods))
labels = " ".join(moods.columns)
spark(
    "text",
    "enhance.py",
    f"text text-soft --id song --labels {labels} --text review --sample 400 --save text.onnx",
)
