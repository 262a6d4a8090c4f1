import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from zstgan import Translator, ZstganError
from zstgan.data.crops import read_crop
from zstgan.data.layouts import read_catalogue
from zstgan.data.pickles import read_pickled_arrays, read_pickled_list
from zstgan.training import train

RNG = np.random.default_rng(0)
PIXELS = RNG.integers(256, size=(9, 32, 32, 3), dtype=np.uint8)
VECTORS = RNG.standard_normal((9, 4, 16), np.float32)
LABELS = np.repeat([2, 3, 1], 3)


@pytest.fixture
def stackgan(make):
    def stackgan(name_of=lambda index, label: f"00{label}.Bird/{index}", **changes):
        lists = {
            "128images": list(PIXELS),
            "char-CNN-RNN-embeddings": VECTORS,
            "filenames": [name_of(index, label) for index, label in enumerate(LABELS)],
            "class_info": list(LABELS),
        } | changes
        parts = {"train": slice(6), "test": slice(6, None)}
        return make(
            files={
                f"{part}/{name}.pickle": pickle.dumps(values[rows], 2)
                for part, rows in parts.items()
                for name, values in lists.items()
            }
        )

    return stackgan


def test_images_embeddings_and_the_split_are_read(stackgan):
    catalogue = read_catalogue(stackgan())
    assert catalogue.unseen == ("001.Bird",)
    assert [item.class_name for item in catalogue.items] == [f"00{label}.Bird" for label in LABELS]
    assert np.array_equal([read_crop(item, 32) for item in catalogue.items], PIXELS)
    assert np.array_equal([catalogue.embeddings.embeddings(item.name) for item in catalogue.items], VECTORS)


def test_flowers_take_names_and_captions_by_class_number(stackgan, make):
    stackgan(lambda index, label: f"jpg/image_{index}")
    root = make(files={"cat_to_name.json": '{"2": "iris"}', "text_c10/class_00002/image_0.txt": "blue"})
    catalogue = read_catalogue(root)
    assert list(catalogue.by_class) == ["class_00001", "class_00003", "iris"]
    assert catalogue.items[0].captions == ("blue",)


def test_a_model_learns_from_given_embeddings(stackgan, tiny, tmp_path):
    model = train(stackgan(), tmp_path / "run", recipe=tiny["paper"], steps=2)
    assert (model.manifest.descriptions.kind, model.manifest.descriptions.size) == ("embeddings", 16)
    translator = Translator.load(model.path)
    assert np.isfinite(translator.style(name="001.Bird").vector).all()
    with pytest.raises(ZstganError, match="trained with captions"):
        translator.style(text="red")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"class_info": list(LABELS[:8])}, "class_info.pickle has 2 entries for 3 images"),
        ({"128images": PIXELS / 255}, "should hold uint8 images"),
        ({"128images": [PIXELS[0, :8], *PIXELS[1:]]}, r"entry 2 is uint8 \(32, 32, 3\)"),
        ({"filenames": list(LABELS)}, "should be a list of names"),
        ({"filenames": ["a/b"] * 9}, "name an image twice"),
    ],
)
def test_pickles_that_do_not_fit_together_are_refused(stackgan, changes, message):
    with pytest.raises(ZstganError, match=message):
        read_catalogue(stackgan(**changes))


def test_a_pickle_runs_no_code(stackgan, tmp_path):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    with pytest.raises(ZstganError, match=r"would run \w+.open"):
        read_catalogue(stackgan(filenames=[Touches()] * 9))
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("repeats", [1, 1000])
def test_python_2_byte_strings_stay_intact(repeats, tmp_path):
    (tmp_path / "old.pickle").write_bytes(
        b"(lp0\ncnumpy.core.multiarray\n_reconstruct\np1\n(cnumpy\nndarray\np2\n(I0\ntp3\nS'b'\np4\ntp5\nRp6\n"
        b"(I1\n(I%d\ntp7\ncnumpy\ndtype\np8\n(S'u1'\np9\nI0\nI1\ntp10\nRp11\n(I3\nS'|'\np12\nNNNI-1\nI-1\nI0\n"
        b"tp13\nbI00\nS'%b'\np14\ntp15\nba." % (3 * repeats, rb"\x00\x80\xff" * repeats)
    )
    assert read_pickled_arrays(tmp_path / "old.pickle").tolist() == [[0, 128, 255] * repeats]


@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
def test_a_list_of_images_is_never_held_whole(protocol, tmp_path):
    path = tmp_path / "many.pickle"
    images = np.arange(65, 165, dtype=np.uint8).repeat(128 * 128 * 3).reshape(100, 128, 128, 3)
    path.write_bytes(pickle.dumps(list(images), protocol))
    tracemalloc.start()
    pixels = read_pickled_arrays(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(pixels, images)
    assert peak < pixels.nbytes / 4


@given(
    array=arrays.arrays(
        st.sampled_from(["u1", "<f4", ">f8", "<i8"]), arrays.array_shapes(min_dims=2, max_dims=4, max_side=3)
    ),
    shape=st.sampled_from([list, np.asarray, np.asfortranarray]),
    protocol=st.integers(0, 5),
)
def test_any_pickled_arrays_read_back(tmp_path_factory, array, shape, protocol):
    path = tmp_path_factory.mktemp("pickle") / "arrays.pickle"
    path.write_bytes(pickle.dumps(shape(array), protocol))
    np.testing.assert_array_equal(read_pickled_arrays(path), array)


@given(protocol=st.integers(0, 5), share=st.floats(0, 0.99))
def test_a_download_cut_short_gives_a_message(tmp_path, protocol, share):
    whole = pickle.dumps(list(LABELS), protocol)
    (tmp_path / "cut.pickle").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ZstganError, match=r"Cannot read .*cut\.pickle"):
        read_pickled_list(tmp_path / "cut.pickle", int)


def test_a_damaged_memo_index_takes_no_memory(tmp_path):
    (tmp_path / "bad.pickle").write_bytes(b"]" + pickle.LONG_BINPUT + (1 << 20).to_bytes(4, "little") + b".")
    with pytest.raises(ZstganError, match="damaged"):
        read_pickled_list(tmp_path / "bad.pickle", int)
