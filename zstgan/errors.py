"""Failures that a user can put right."""

from pydantic import ValidationError


class ZstganError(Exception):
    """Its message names the cause and, where there is one, the fix."""


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    return f"{place}: {problem['msg']}" if place else problem["msg"]
