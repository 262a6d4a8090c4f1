"""CUB-200-2011 (Wah et al., 2011), with the captions of Reed et al. (2016) if present."""

from collections.abc import Sequence
from pathlib import Path

from zstgan.data.captions import Captions
from zstgan.data.catalogue import Box, Catalogue, ImageFiles, Item, OwnSplit
from zstgan.data.pickles import read_pickled_list
from zstgan.data.published import (
    MATRIX_FILE,
    XLSA_FILE,
    find_file,
    read_attribute_matrix,
    read_floats,
    read_mat,
    read_numbered,
    read_xlsa_attributes,
)
from zstgan.errors import ZstganError
from zstgan.io.tables import AttributeTable

# The class numbers that each published split leaves unseen, for a download that lacks the split's files.
SPLITS = {
    "stackgan": """1 4 6 8 9 14 23 29 31 33 34 35 36 37 38 43 49 51 53 66 72 79 83 84 86 91 95 96 98 101 102
        103 112 114 119 121 130 135 138 147 156 163 165 166 180 183 185 186 187 197""",
    "xlsa17": """4 12 23 26 28 31 33 43 45 49 52 55 70 72 77 84 87 91 94 97 98 103 104 111 113 119 123 124
        127 130 132 136 138 139 143 148 156 157 161 163 164 165 168 169 173 180 188 190 191 200""",
}
_CLASS_COUNT = 200
_FOLDER = "CUB_200_2011"


def is_cub(root: Path) -> bool:
    return all((_home(root) / name).is_file() for name in ("images.txt", "image_class_labels.txt"))


def read_cub(root: Path, split: str | None) -> Catalogue:
    home = _home(root)
    # The download unpacks attributes.txt beside its folder, and people put the other downloads there too.
    around = [home, home.parent] if home.name == _FOLDER else [home]
    classes, names = read_numbered(home / "classes.txt"), read_numbered(home / "images.txt")
    labels = read_numbered(home / "image_class_labels.txt")
    images, captions = ImageFiles(home / "images", _read_boxes(home, names)), Captions()
    texts = next((path for folder in around if (path := folder / "text_c10").is_dir()), None)

    items = {}
    for number, name in names.items():
        label = labels.get(number, "")
        if not label.isdecimal() or int(label) not in classes:
            raise ZstganError(f"{home / 'image_class_labels.txt'} gives image {number} no known class.")
        items[number] = Item(name, classes[int(label)], images, captions)
        if texts is not None:
            captions.add_file(name, (texts / name).with_suffix(".txt"))

    xlsa = find_file(around, XLSA_FILE, f"xlsa17/{XLSA_FILE}", f"xlsa17/data/CUB/{XLSA_FILE}")
    own_split: OwnSplit | None
    if split == "xlsa17" and xlsa is not None:
        own_split = _read_xlsa_split(xlsa, items)
    else:
        own_split = _numbered_split(split, around, classes)
    attributes = _read_attributes(home, around, xlsa)
    return Catalogue(root, "CUB-200-2011", tuple(items.values()), own_split, attributes)


def _home(root: Path) -> Path:
    return root / _FOLDER if (root / _FOLDER).is_dir() else root


def _read_boxes(home: Path, names: dict[int, str]) -> dict[str, Box]:
    path, boxes = home / "bounding_boxes.txt", {}
    for number, text in read_numbered(path).items() if path.is_file() else ():
        left, top, width, height = read_floats(text, 4, f"{path}, image {number}")
        if number in names and min(width, height) > 0:
            boxes[names[number]] = (left, top, width, height)
    return boxes


def _read_xlsa_split(path: Path, items: dict[int, Item]) -> OwnSplit:
    def listed(variable: str) -> list[Item]:
        try:
            return [items[number] for number in read_mat(path, variable).ravel().tolist()]
        except KeyError as error:
            raise ZstganError(f"{path} lists image {error}, which images.txt does not have.") from error

    unseen = sorted({item.class_name for item in listed("test_unseen_loc")})
    return OwnSplit(
        "the xlsa17 split", tuple(unseen), frozenset(item.name for item in listed("test_seen_loc"))
    )


def _numbered_split(split: str | None, around: Sequence[Path], classes: dict[int, str]) -> OwnSplit | None:
    name = split or "stackgan"
    path = find_file(around, "stackgan/test/class_info.pickle", "test/class_info.pickle")
    if name == "stackgan" and path is not None:
        numbers = set(read_pickled_list(path, int))
    elif len(classes) == _CLASS_COUNT:
        numbers = set(map(int, SPLITS[name].split()))
    elif split is None:
        return None
    else:
        raise ZstganError(
            f"The {name} split is for all {_CLASS_COUNT} classes; there are {len(classes)} here."
        )
    return OwnSplit(f"the {name} split", tuple(classes[number] for number in classes if number in numbers))


def _read_attributes(home: Path, around: Sequence[Path], xlsa: Path | None) -> AttributeTable | None:
    names_file = find_file(around, "attributes.txt", "attributes/attributes.txt")
    if matrix := find_file([home / "attributes"], MATRIX_FILE):
        return read_attribute_matrix(matrix, home / "classes.txt", names_file)
    return None if xlsa is None else read_xlsa_attributes(xlsa, names_file)
