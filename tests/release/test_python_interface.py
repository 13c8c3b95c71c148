"""Code that imports the release's public names, as hooks and scripts do, still runs."""

import ast
import importlib
import inspect
from operator import attrgetter

import pytest

from tests.release.released import FOLDER


def breaches(listing):
    """`listing` is as list_python_interface.py prints it."""
    for line in listing.splitlines():
        if not line.startswith(" "):
            module = importlib.import_module(line)
            continue
        name, bracket, rest = line.strip().partition("(")
        try:
            found = attrgetter(name)(module)
            if bracket:
                check_arguments(inspect.signature(found), bracket + rest)
        except (AttributeError, TypeError) as error:
            yield f"{module.__name__}.{name}: {error}"


def check_arguments(signature, written):
    """Raises TypeError if a call that the released arguments allowed would now fail, or mean something else."""
    released = ast.parse(f"def released{written}: ...").body[0].args
    unnamed = [each.arg for each in released.posonlyargs]
    named = [each.arg for each in released.args]
    in_order = unnamed + named
    keywords = {each.arg: each.arg for each in released.kwonlyargs}
    defaults = dict(zip(keywords, released.kw_defaults, strict=True))
    # The shortest call.
    required = in_order[: len(in_order) - len(released.defaults)]
    signature.bind(*required, **{name: name for name in keywords if defaults[name] is None})
    # The longest, by name and by place. Each value is its argument's name, which shows where it lands.
    signature.bind(*unnamed, **{name: name for name in named}, **keywords)
    landed = signature.bind(*in_order, **keywords).arguments
    if moved := [value for name, value in landed.items() if value in named and value != name]:
        raise TypeError(f"{moved[0]} is in another place")
    kinds = {parameter.kind for parameter in signature.parameters.values()}
    if released.vararg and inspect.Parameter.VAR_POSITIONAL not in kinds:
        raise TypeError(f"*{released.vararg.arg} is gone")
    if released.kwarg and inspect.Parameter.VAR_KEYWORD not in kinds:
        raise TypeError(f"**{released.kwarg.arg} is gone")


def test_the_released_names_import_and_take_the_released_arguments():
    found = list(breaches((FOLDER / "python_interface.txt").read_text(encoding="utf-8")))
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    "function",
    [
        lambda a, *, c=0: 0,
        lambda a, b, *, c=0: 0,
        lambda a, b=0, *, c: 0,
        lambda a, b=0: 0,
        lambda a, renamed=0, *, c=0: 0,
        lambda a, inserted=0, b=0, *, c=0: 0,
        lambda a, *, b=0, c=0: 0,
        lambda a, b=0, *, c=0, needed: 0,
    ],
)
def test_a_change_that_breaks_a_caller_is_noticed(function):
    with pytest.raises(TypeError):
        check_arguments(inspect.signature(function), "(a, b=..., *, c=...)")


def test_optional_arguments_may_be_added():
    listing = "json\n  dumps(obj, *, indent=...)\n  JSONEncoder.encode(self, o)"
    assert list(breaches(listing)) == []
