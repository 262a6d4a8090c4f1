"""The classes that a model stores: their typical styles, and which of a parent's are kept beside new ones."""

from collections.abc import Iterable

import numpy as np

from zstgan.data.catalogue import Catalogue
from zstgan.data.split import same_classes
from zstgan.model.folder import ModelFolder, anonymous
from zstgan.model.manifest import Manifest, Split
from zstgan.names import some_of
from zstgan.runtime.backends.backend import Floats

_MOST_CENTRES = 256


def kept_classes(parent: Manifest, new: Catalogue) -> list[str]:
    """The parent's classes, without those that a new class of the same name replaces."""
    replaced = same_classes(parent.classes, new).values()
    return [name for name in parent.classes if name not in replaced]


def joined(own: Split, new: Catalogue, parent: Manifest, trained_images: Iterable[str] = ()) -> Split:
    """`own`, which splits the `new` classes, followed by what still holds of the parent's split."""
    kept, earlier = set(kept_classes(parent, new)), parent.split
    taken = set(map(anonymous, [*trained_images, *own.held_out]))
    return Split(
        seen=(*own.seen, *(name for name in earlier.seen if name in kept)),
        unseen=(*own.unseen, *(name for name in earlier.unseen if name in kept)),
        held_out=(*own.held_out, *(name for name in earlier.held_out if anonymous(name) not in taken)),
    )


def what_is_kept(parent: ModelFolder, new: Catalogue) -> str:
    kept = kept_classes(parent.manifest, new)
    replaced = [name for name in parent.manifest.classes if name not in kept]
    swap = f" New classes of the same name replace its {some_of(replaced, 10)}." if replaced else ""
    return f"Kept {len(kept)} classes of {parent.name}, and its style files still work.{swap}"


def typical_style(styles: Floats) -> Floats:
    """The mean of the most similar quarter of the styles. The mean of all would mix a class's colours."""
    count = -(-len(styles) // 4)
    distances = np.stack([np.linalg.norm(styles - centre, axis=1) for centre in styles[:_MOST_CENTRES]])
    centre = np.sort(distances, axis=1)[:, :count].sum(axis=1).argmin()
    return np.asarray(styles[distances[centre].argsort()[:count]].mean(axis=0))
