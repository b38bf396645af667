"""label_names. These download the default text model."""

import pandas as pd
import pytest
from tables import enhancer

from clip2le import Clip2leWarning

TEXTS = ["I baked a cake", "This soup is tasty", "My engine broke", "We drove on the motorway"]
TRUTH = ["food", "food", "cars", "cars"]


def test_one_labelled_class_gets_the_listed_ones_beside_it() -> None:
    fit = enhancer(label_names=["weather", "cars"]).fit(TEXTS, ["food", None, None, None])
    assert fit.classes_.tolist() == ["cars", "food", "weather"]
    assert fit.cleaned_ is not None
    assert fit.cleaned_["clean_label"].tolist() == TRUTH


def test_descriptions_label_rows_from_nothing() -> None:
    table = pd.DataFrame({"label": [7, 3], "description": ["food", "cars"]})
    with pytest.warns(Clip2leWarning, match="unmeasured"):
        fit = enhancer(label_names=table).fit(TEXTS)
    assert fit.cleaned_ is not None
    assert fit.cleaned_["clean_label"].tolist() == [7, 7, 3, 3]
    assert fit.predict(["A delicious meal"]).tolist() == [7]


def test_votes_get_a_label_that_nobody_gave() -> None:
    votes = pd.DataFrame({"id": range(4), "label": TRUTH})
    fit = enhancer(label_names={"dogs": "pets that bark"}).fit(TEXTS, votes=votes)
    assert fit.classes_.tolist() == ["cars", "dogs", "food"]
    assert fit.classes_[fit.distribution_.argmax(axis=1)].tolist() == TRUTH


def test_a_single_string_is_refused() -> None:
    with pytest.raises(TypeError, match="list of labels"):
        enhancer(label_names="names.csv").fit(TEXTS)
