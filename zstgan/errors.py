"""The errors and warnings that are meant for users."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import ValidationError


class ZstganError(Exception):
    """Its message names the cause and, where there is one, the fix.

    It names an option as Python takes it, in backquotes. `cli.flags` rewords that for the command line.
    """


class NoSubject(ZstganError):
    """An image has no subject of the model's kind."""


class ZstganWarning(UserWarning):
    """Something was left out, and the rest was done."""


class NoSubjectWarning(ZstganWarning):
    """An image has no subject of the model's kind, so it came back unchanged or was passed over."""


def warn_of_losses(name: object, losses: Sequence[str]) -> None:
    if losses:
        warnings.warn(f"Not kept of {name}: {'; '.join(losses)}.", ZstganWarning, 3)


@contextmanager
def explained(context: str = "", kind: type[ZstganError] = ZstganError) -> Iterator[None]:
    """Raises the C++ core's refusals, which are ValueErrors, as `kind`. `context` starts the message."""
    try:
        yield
    except (ValueError, ZstganError) as error:
        if isinstance(error, ZstganError) and not context:
            raise
        raise kind(f"{context}{error}") from error


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    return f"{place}: {problem['msg']}" if place else problem["msg"]
