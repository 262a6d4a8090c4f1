"""The page's requests. Each holds all of a tab's choices, so the server has no sessions to mix up."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from zstgan.runtime.settings import Box, Settings

_Position = Annotated[int, Field(ge=-(10**6), le=10**6)]
Pixel = tuple[_Position, _Position]
"""x and y, in the upright photo."""


class _Sent(BaseModel):
    model_config = ConfigDict(frozen=True)


class Stroke(_Sent):
    points: tuple[Pixel, ...] = Field(min_length=1)
    width: int = Field(ge=1, le=10**5)
    erases: bool = False


class Marks(_Sent):
    """The boxes, strokes and Whole frame switch that say where to redraw."""

    edits: tuple[Box | Stroke, ...] = ()
    """In the order in which they were made."""
    whole: bool = False


class Target(_Sent):
    kind: Literal["class", "colour", "text", "like"]
    value: str = Field(max_length=1000)
    """A class, a hex code, a sentence, or the token of an upload."""


class Choices(_Sent):
    model: str
    photo: str
    """The token of an upload."""
    marks: Marks = Marks()
    left_out: tuple[Pixel, ...] = ()
    """A point on each subject that stays as it is."""
    target: Target
    second: Target | None = None
    share: float = Field(0.5, ge=0, le=1)
    """The second target's share in a blend."""
    strength: float = 1.0
    keep: float | None = None
    parts: tuple[str, ...] = ()

    def applied_to(self, settings: Settings) -> Settings:
        return replace(settings, strength=self.strength, keep=self.keep, parts=self.parts)
