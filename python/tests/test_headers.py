"""The columns of a table of votes are known by the names that the command knows."""

import pandas as pd
from pandas.testing import assert_frame_equal
from tables import enhancer


def test_votes_may_have_any_headers_that_a_file_may() -> None:
    lines = [
        (row, who, "ab"[(row + (who == "cy")) % 2]) for row in range(9) for who in ("al", "cy")
    ]
    usual = pd.DataFrame(lines, columns=["id", "annotator", "label"])
    other = usual.set_axis(["taskId", "Labeller ID", "Response"], axis=1)
    want = enhancer().fit(votes=usual).distribution_
    assert_frame_equal(enhancer().fit(votes=other).distribution_, want, check_names=False)
