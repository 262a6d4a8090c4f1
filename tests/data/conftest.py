import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def make(tmp_path):
    """Writes a data folder: images by name alone, other files as name=content."""
    rng = np.random.default_rng(0)

    def make(*images, files=None, root=tmp_path / "data"):
        for name in [*images, *(files or {})]:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
        for name in images:
            Image.fromarray(rng.integers(256, size=(24, 32, 3), dtype=np.uint8)).save(root / name)
        for name, content in (files or {}).items():
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return make
