import io
import warnings

import pytest

from bayests import FitWarning
from bayests.plots.canvas import panels


def drawn(text):
    """The label after drawing it twice, and the warnings that this gave."""
    figure, _ = panels(1, size=(1, 1))
    label = figure.suptitle(text)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")
        figure.canvas.draw()
    return label, caught


@pytest.mark.parametrize(("text", "families"), [("é", 1), ("a \N{SCRIPT SMALL G}", 2)])
def test_another_font_supplies_a_missing_character(text, families):
    # The script letter is in the STIX fonts that come with matplotlib, and not in DejaVu Sans.
    label, caught = drawn(text)
    assert (len(label.get_fontfamily()), caught) == (families, [])


def test_characters_in_no_font_give_one_warning():
    _, caught = drawn("\U00030001\U00030002\U00030003")
    assert [each.category for each in caught] == [FitWarning]
