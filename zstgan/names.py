"""Matches the names of classes, attributes and columns as people type them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

_LEADING_NUMBER = re.compile(r"^\d+\.(?=\D)")


def plain_name(name: str) -> str:
    """Without what people vary freely: case, Unicode form, and the marks between words."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


class Names:
    """Known names. "black footed albatross" finds "001.Black_footed_Albatross"."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = dict.fromkeys(names)
        self._plain: dict[str, list[str]] = {}
        self._unnumbered: dict[str, list[str]] = {}
        for name in self._exact:
            self._plain.setdefault(plain_name(name), []).append(name)
            self._unnumbered.setdefault(_unnumbered(name), []).append(name)

    def find(self, typed: str) -> str | None:
        """None if no name fits, or if several fit equally well."""
        if typed in self._exact:
            return typed
        fitting = self._plain.get(plain_name(typed)) or self._unnumbered.get(plain_name(typed), [])
        if not fitting and (bare := _unnumbered(typed)) in self._plain:
            fitting = self._plain[bare]
        return fitting[0] if len(fitting) == 1 else None

    def nearest(self, typed: str, count: int = 3) -> list[str]:
        near = difflib.get_close_matches(_unnumbered(typed), self._unnumbered, count, cutoff=0)
        return [name for key in near for name in self._unnumbered[key]][:count]


def some_of(names: Iterable[str], count: int = 3) -> str:
    """For messages: 'a', 'b', 'c' and 4 more."""
    quoted = [f"'{name}'" for name in names]
    return ", ".join(quoted[:count]) + (f" and {len(quoted) - count:,} more" if len(quoted) > count else "")


def _unnumbered(name: str) -> str:
    return plain_name(_LEADING_NUMBER.sub("", name))
