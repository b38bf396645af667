"""Times pandas on reading a JSON Lines file."""

import json
import sys
import time

import pandas as pd


def main() -> None:
    pd.read_json(sys.argv[1], lines=True, nrows=1)  # The first call also loads pandas' own modules.
    start = time.perf_counter()
    pd.read_json(sys.argv[1], lines=True)
    print(json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
