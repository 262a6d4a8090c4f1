"""What a tab sends. Each request holds all of the tab's choices, so the server has no sessions to mix up."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from zstgan.runtime.settings import Box, Settings

_Position = Annotated[int, Field(ge=-(10**6), le=10**6)]


class _Sent(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Stroke(_Sent):
    """In the upright photo's pixels."""

    points: tuple[tuple[_Position, _Position], ...] = Field(min_length=1)
    width: int = Field(ge=1, le=10**4)
    erases: bool = False


class Where(_Sent):
    boxes: tuple[Box, ...] = Field((), max_length=24)
    strokes: tuple[Stroke, ...] = ()
    """They fix the mask of what is found, in the boxes or in the photo."""
    whole: bool = False


class Target(_Sent):
    kind: Literal["class", "text", "like"]
    value: str = Field(max_length=1000)
    """A class, a sentence, or the token of an upload."""


class Choices(_Sent):
    photo: str
    """The token of an upload."""
    where: Where = Where()
    target: Target
    second: Target | None = None
    share: float = Field(0.5, ge=0, le=1)
    """Of the second target in a blend."""
    strength: float = 1.0
    keep: float | None = None

    @property
    def settings(self) -> Settings:
        """Those that the sliders move."""
        return Settings(strength=self.strength, keep=self.keep)
