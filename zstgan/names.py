"""Matches the names of classes, attributes and columns as people type them, by csrc/style/names.h."""

import difflib
from collections.abc import Iterable

from zstgan.native import core

plain_name = core.plain_name
"""A name without what people vary freely: case, Unicode form, and the marks between words."""


class Names:
    """Known names. "black footed albatross" finds "001.Black_footed_Albatross"."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(dict.fromkeys(names))
        self._index = core.Names(self._names)

    def find(self, typed: str) -> str | None:
        """The known name that `typed` means. None if no name fits, or if several fit equally well."""
        return self._index.find(typed)

    def nearest(self, typed: str, count: int = 3) -> list[str]:
        """The most similar names, to suggest in a message."""
        by_key: dict[str, list[str]] = {}
        for name in self._names:
            by_key.setdefault(core.unnumbered_name(name), []).append(name)
        near = difflib.get_close_matches(core.unnumbered_name(typed), by_key, count, cutoff=0)
        return [name for key in near for name in by_key[key]][:count]


def some_of(names: Iterable[str], count: int = 3) -> str:
    """Lists names for a message: 'a', 'b', 'c' and 4 more."""
    quoted = [f"'{name}'" for name in names]
    return ", ".join(quoted[:count]) + (f" and {len(quoted) - count:,} more" if len(quoted) > count else "")
