"""Encode with transformers: embed.py JOBS.json, which lists jobs, and print each one's result.

A job has a "kind", a "model", and "values": texts or image paths. A text job also has
"max_tokens". A result has the mean of the tokens or the class token as "vectors", and the
"seconds" that the model alone took, on batches that were sorted by length and prepared before.
A job with a "config" first saves a model of that type with random weights in its "model" folder.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from transformers import (
    AutoConfig,
    AutoImageProcessor,
    AutoModel,
    AutoModelForImageClassification,
    AutoModelForMaskedLM,
    AutoTokenizer,
    logging,
)

BATCH = 32  # The default of sentence-transformers.

Batches = list[tuple[list[int], Any]]


def chunks(rows: list[int]) -> list[list[int]]:
    return [rows[i : i + BATCH] for i in range(0, len(rows), BATCH)]


def text_batches(job: dict[str, Any]) -> Batches:
    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    texts = [text.strip() for text in job["values"]]
    cut = {"truncation": True, "max_length": job["max_tokens"]}
    lengths = [len(ids) for ids in tokenizer(texts, **cut)["input_ids"]]
    order = sorted(range(len(texts)), key=lengths.__getitem__)
    return [
        (rows, tokenizer([texts[i] for i in rows], padding=True, return_tensors="pt", **cut))
        for rows in chunks(order)
    ]


def image_batches(job: dict[str, Any]) -> Batches:
    processor = AutoImageProcessor.from_pretrained(job["model"])
    batches = []
    for rows in chunks(list(range(len(job["values"])))):
        files = [Image.open(job["values"][i]) for i in rows]
        images = [ImageOps.exif_transpose(file).convert("RGB") for file in files]
        batches.append((rows, processor(images, return_tensors="pt")))
    return batches


def save_random(folder: str, settings: dict[str, Any]) -> None:
    torch.manual_seed(0)
    dtype = getattr(torch, settings.pop("dtype", "float32"))
    config = AutoConfig.for_model(**settings)
    with_head = (
        AutoModelForImageClassification if "patch_size" in settings else AutoModelForMaskedLM
    )
    model = with_head.from_config(config)
    for weight in model.parameters():  # Biases and gains would otherwise be 0 and 1.
        weight.add_(0.2 * torch.randn_like(weight))
    model.to(dtype).save_pretrained(folder)


@torch.no_grad()
def run(job: dict[str, Any]) -> dict[str, Any]:
    if job.get("config"):
        save_random(job["model"], job["config"])
    model = AutoModel.from_pretrained(job["model"], dtype=torch.float32).eval()
    batches = text_batches(job) if job["kind"] == "text" else image_batches(job)
    vectors = torch.zeros(len(job["values"]), model.config.hidden_size)
    start = time.perf_counter()
    for rows, inputs in batches:
        states = model(**inputs).last_hidden_state
        if job["kind"] == "text":
            mask = inputs["attention_mask"].unsqueeze(2)
            vectors[rows] = (states * mask).sum(1) / mask.sum(1)
        else:
            vectors[rows] = states[:, 0]
    return {"seconds": time.perf_counter() - start, "vectors": vectors.tolist()}


logging.set_verbosity_error()
logging.disable_progress_bar()
jobs = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
print(json.dumps([run(job) for job in jobs]))
