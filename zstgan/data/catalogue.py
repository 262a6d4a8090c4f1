"""What a data set holds, whatever its layout."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from zstgan.tables import AttributeTable


@dataclass(frozen=True, slots=True)
class Item:
    """One picture."""

    name: str
    """Unique in its data set, and the same wherever the set is moved."""
    path: Path
    class_name: str
    captions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Catalogue:
    name: str
    items: tuple[Item, ...]
    unseen: tuple[str, ...] | None = None
    """The data set's own zero-shot split, if it has one."""
    attributes: AttributeTable | None = None

    @cached_property
    def by_class(self) -> dict[str, list[Item]]:
        """In order of class name."""
        groups: dict[str, list[Item]] = {
            name: [] for name in sorted({item.class_name for item in self.items})
        }
        for item in self.items:
            groups[item.class_name].append(item)
        return groups


def read_lines(path: Path) -> tuple[str, ...]:
    """The lines of a text file that are not blank. A missing file has none."""
    if not path.is_file():
        return ()
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return tuple(line.strip() for line in lines if line.strip())
