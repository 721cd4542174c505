"""Draw names in scripts that matplotlib's own font lacks, such as Chinese."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from weakref import WeakSet

from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, findfont, findSystemFonts, fontManager, get_font
from matplotlib.text import Text

from bayests.errors import warn

MISSING_GLYPH = r"Glyph \d+ .* missing from|Matplotlib currently does not support"
NO_FONT = "No installed font can draw"

_warned: WeakSet[Figure] = WeakSet()


@contextmanager
def any_script(figure: Figure) -> Iterator[None]:
    """Give the figure's texts the installed fonts that they need, and warn once of what is left.

    Matplotlib would warn of each character, every time that it measures or draws it.
    """
    lacking = "".join(_add_fonts(text) for text in figure.findobj(Text))
    if not lacking:
        yield
        return
    if figure not in _warned:
        _warned.add(figure)
        warn(
            f"{NO_FONT} {''.join(dict.fromkeys(lacking))[:20]!r}, so the figure shows boxes. "
            "Install a font for that script, such as one of the Noto family."
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        yield


def _add_fonts(text: Text) -> str:
    """Add fallbacks to the font of `text`, and return the characters that no font has."""
    if text.get_text().isascii():
        return ""
    own = get_font(findfont(text.get_fontproperties()))
    needed = {
        character: _family_with(character)
        for character in text.get_text()
        if character.isprintable() and not own.get_char_index(ord(character))
    }
    text.set_fontfamily(
        list(dict.fromkeys([*text.get_fontfamily(), *filter(None, needed.values())]))
    )
    return "".join(character for character, family in needed.items() if family is None)


@cache
def _family_with(character: str) -> str | None:
    """The first installed family that has the character."""
    for font in _installed():
        # The cache of fonts may list files that are gone. "Last Resort" has only boxes.
        with suppress(OSError, RuntimeError):
            if "Resort" not in font.name and get_font(font.fname).get_char_index(ord(character)):
                return font.name
    return None


@cache
def _installed() -> list[FontEntry]:
    """Every font, upright sans-serif ones first. Matplotlib's list lacks any newer than it is."""
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(path)
    return sorted(
        fontManager.ttflist, key=lambda f: (f.style != "normal", "Sans" not in f.name, f.name)
    )
