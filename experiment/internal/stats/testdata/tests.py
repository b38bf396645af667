"""Print paired differences with SciPy's ranks and p-values, as JSON."""

import json

import numpy as np
from scipy import stats

rng = np.random.default_rng(0)
samples = [rng.normal(0.4, 1, n) for n in (2, 5, 13, 30, 50, 51, 200)]
# Rounding makes ties and zeros. SciPy is exact with them only up to 13 pairs.
samples += [rng.normal(0.8, 2, n).round() for n in (8, 10, 100)]
cases = [
    {
        "Differences": d.tolist(),
        "Ranks": stats.rankdata(d).tolist(),
        "Wilcoxon": stats.wilcoxon(d).pvalue,
        "T": stats.ttest_1samp(d, 0).pvalue,
    }
    for d in samples
]
print(json.dumps(cases))
