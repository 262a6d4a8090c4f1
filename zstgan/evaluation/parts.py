"""The parts of an evaluation and the ways to give a target, as `only` and `by` name them."""

from collections.abc import Collection

from zstgan.errors import ZstganError

_MEANINGS = {
    "cropped": {"cropped"},
    "baselines": {"baselines"},
    "distances": {"cropped", "distances"},
    "translation": {"cropped", "baselines", "distances"},
    "uncropped": {"uncropped"},
    "classification": {"classification"},
    "others": {"others"},
}

BY_EXAMPLE, BY_DESCRIPTION, BY_SAMPLE, BY_CODE = "by example", "by description", "by sample", "by domain code"
_WAYS = {"example": BY_EXAMPLE, "description": BY_DESCRIPTION, "sample": BY_SAMPLE}


def chosen_parts(only: str | Collection[str] | None, *, has_others: bool) -> set[str]:
    """The parts that are named, or all of them if none is."""
    parts = {"others"} if has_others else set()
    for name in _names(only, _MEANINGS, "part") or _MEANINGS.keys() - {"others"}:
        parts |= _MEANINGS[name]
    if "others" in parts and not has_others:
        raise ZstganError("The part 'others' needs a folder of other photos: give it as `others`.")
    return parts


def chosen_ways(by: str | Collection[str] | None) -> list[str]:
    return [_WAYS[name] for name in _names(by, _WAYS, "kind of target")]


def _names(words: str | Collection[str] | None, known: Collection[str], kind: str) -> list[str]:
    """Splits `words` at commas, and refuses a name that is not `known`."""
    words = [words] if isinstance(words, str) else words or ()
    names = [name.strip() for word in words for name in word.split(",")]
    if unknown := [name for name in names if name not in known]:
        raise ZstganError(f"An evaluation has no {kind} '{unknown[0]}'. Choose from: {', '.join(known)}.")
    return names
