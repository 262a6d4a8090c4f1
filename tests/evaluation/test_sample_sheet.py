import numpy as np
from PIL import Image


def test_trainings_sheet_labels_every_target_and_source(paper_model):
    [path] = (paper_model / "samples").iterdir()
    sheet = np.asarray(Image.open(path).convert("L"))
    # Each cell is a 32 px image above its label, and a gap of 2.
    cells = np.pad(sheet, (0, 2), constant_values=255).reshape(6, 66, 11, 66)
    labelled = cells[:, 36:62].min(axis=(1, 3)) < 128
    rows, columns = np.indices(labelled.shape)
    assert np.array_equal(labelled, (rows == 0) != (columns == 0))
