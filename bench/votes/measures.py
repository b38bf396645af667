"""The measures, and the tables that show them."""

from collections.abc import Sequence

import numpy as np

from bench.votes.sets import Array

# A share is raised to this before its logarithm, which spares the peers that give zeros.
LEAST_SHARE = 1e-3


def squared_error(soft: Array, truth: Array) -> float:
    return float(((soft - truth) ** 2).sum(axis=1).mean())


def log_loss(soft: Array, truth: Array) -> float:
    return float(-(truth * np.log(np.maximum(soft, LEAST_SHARE))).sum(axis=1).mean())


def geometric_mean(ratios: Sequence[float]) -> float:
    return float(np.exp(np.log(ratios).mean()))


def print_table(
    title: str, header: Sequence[str], rows: Sequence[Sequence[object]], style: str = "#.3g"
) -> None:
    """Prints Markdown, under a heading by which bench/results.sh finds it."""
    print(f"#### {title}\n")
    print("| " + " | ".join(header) + " |")
    print("|---" * len(header) + "|")
    for row in rows:
        cells = [format(cell, style) if isinstance(cell, float) else str(cell) for cell in row]
        print("| " + " | ".join(cells) + " |")
    print(flush=True)
