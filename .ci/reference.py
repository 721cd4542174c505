"""Write docs/api.md from the docstrings. With `--check`, fail if it is out of date."""

import inspect
import pkgutil
import re
import sys
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path

import bayests as bt
from bayests.models.display import Displayed

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
HEAD = "# API reference\n\nMade from the docstrings by `uv run python .ci/reference.py`.\n"
#: Plumbing that the layers share, which is no part of the manual.
INTERNAL = {"bind", "blocks", "choose", "design", "family", "from_idata", "of", "problem", "schema"}
INTERNAL |= {"label", "marginals"}


def call(name, member):
    if isinstance(member, property | cached_property) or inspect.isabstract(member):
        return name
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(member).parameters.values()
        if each.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def entry(level, title, member):
    """A heading, the docstring's prose, and its NumPy-style sections as they are laid out."""
    prose, *sections = re.split(r"\n\n(?=\w+\n-+\n)", inspect.getdoc(member) or "", maxsplit=1)
    return "\n\n".join(
        [f"{'#' * level} `{title}`", prose, *(f"```text\n{s}\n```" for s in sections)]
    )


@cache
def results():
    """The classes, by name, that users get back but never make."""
    found = {}
    for module in pkgutil.walk_packages(bt.__path__, "bayests."):
        if module.name.startswith(("bayests.models.", "bayests.workflow.")):
            found |= dict(inspect.getmembers(import_module(module.name), inspect.isclass))
    return {
        name: each
        for name, each in sorted(found.items())
        if issubclass(each, Displayed) and not each.__subclasses__() and name not in bt.__all__
    }


def entries(name, item, seen):
    if inspect.isclass(item) and issubclass(item, Exception):
        yield entry(2, name, item)
        return
    made_for_users = item in (bt.Fit, bt.Forecast) or item in results().values()
    yield entry(2, name if made_for_users else call(name, item), item)
    for key, member in inspect.getmembers(item) if inspect.isclass(item) else ():
        public = not key.startswith("_") and key not in INTERNAL
        kind = inspect.isfunction(member) or isinstance(member, property | cached_property)
        if public and kind and member not in seen:
            seen.add(member)
            yield entry(3, call(f"{name.split('.')[-1]}.{key}", member), member)


def page():
    first = ["AR", "VAR", "AutoAR", "AutoVAR", "Fit", "Forecast"]
    named = {name: getattr(bt, name) for name in [*first, *sorted(bt.__all__)]}
    for module in ("priors", "datasets"):
        source = named.pop(module)
        named |= {f"{module}.{name}": getattr(source, name) for name in source.__all__}
    named |= results()
    seen = set()
    parts = [part for name, item in named.items() for part in entries(name, item, seen)]
    return HEAD + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(page(), "utf-8")
    elif PAGE.read_text("utf-8") != page():
        sys.exit("docs/api.md is out of date. Run: uv run python .ci/reference.py")
