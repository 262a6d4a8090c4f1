"""The parts of an evaluation, as `only` names them."""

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


def chosen_parts(only: str | Collection[str] | None, *, has_others: bool) -> set[str]:
    """Each word of `only` may be several names with commas between them. With none, every part."""
    words = [only] if isinstance(only, str) else only or [name for name in _MEANINGS if name != "others"]
    parts = {"others"} if has_others else set()
    for name in (name.strip() for word in words for name in word.split(",")):
        if name not in _MEANINGS:
            raise ZstganError(f"An evaluation has no part '{name}'. Choose from: {', '.join(_MEANINGS)}.")
        parts |= _MEANINGS[name]
    if "others" in parts and not has_others:
        raise ZstganError("The part 'others' needs a folder of other photos: give it as `others`.")
    return parts
