"""The same cases through Python and through libzstgan, which must agree."""

import json
import re
import shutil
from functools import cache

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Style, Translator, ZstganError
from zstgan.model.folder import ModelFolder, publish
from zstgan.model.locate import open_model
from zstgan.native import core

_load = cache(Translator.load)


def least_decibels(backend, in_fp32):
    return 50 if backend == "native" and core.native_precision() == "int16" else in_fp32


def on_pytorch(model):
    return _load(model, "torch", "cpu")


def on_the_engine(model):
    return _load(model, "native", "cpu")


def quoted(word):
    return '"' + re.sub(r'["\\]', r"\\\g<0>", str(word)) + '"'


@pytest.fixture
def ask(run):
    """libzstgan's answer to each request: numbers, or the cause of its refusal. See answer.cpp."""

    def ask_each(model, backend, requests):
        stdin = "".join(" ".join(map(quoted, request)) + "\0" for request in requests)
        *answers, _ = run("answer", model, backend, stdin=stdin).stdout.split("\0")
        assert len(answers) == len(requests)
        parted = (answer.partition(" ") for answer in answers)
        return [np.float32(rest.split()) if status == "0" else rest for status, _, rest in parted]

    return ask_each


@pytest.fixture
def raw(tmp_path):
    def words_for(image):
        file = tmp_path / f"{image.name}.rgb"
        file.write_bytes(Image.open(image).tobytes())
        return *Image.open(image).size, file

    return words_for


def outcome(make, *arguments, **options):
    """Python's style, or the cause of its refusal."""
    try:
        return make(*arguments, **options).vector
    except ZstganError as error:
        return str(error)


def assert_both_give(expected, case, *outcomes, tolerance=1e-4):
    """`expected` is a style's values, or words from a refusal."""
    for given in outcomes:
        assert isinstance(given, str) == isinstance(expected, str), (case, given)
        if isinstance(expected, str):
            assert expected in given, case
        else:
            assert np.isfinite(expected).all()
            np.testing.assert_allclose(given, expected, atol=tolerance, err_msg=repr(case))


def difference(result, expected):
    """The largest in levels, and the PSNR."""
    errors = np.asarray(result, dtype=int) - expected
    return np.abs(errors).max(), 10 * np.log10(255**2 / max(np.square(errors).mean(), 1e-9))


# What is typed, and the class that it finds.
LOOKUPS = {
    "001.Black_footed_Albatross": "001.Black_footed_Albatross",
    " black-footed\u00a0 ALBATROSS\n": "001.Black_footed_Albatross",
    "002.tern": "002.Tern",
    "003.TERN": "003.Tern",
    "tern": None,
    "rose": "rose",
    "Rose": "Rose",
    "ROSE": None,
    "CAFE\u0301": "café",
    "cafe": None,
    "7.café": "café",
    "STRASSE": "Straße",
    "\uff49\uff52\uff49\uff53": "iris",
    "1.5 LITRES": "1.5 litres",
    "5 litres": None,
    "桜": "桜",
    "\udcff": None,
    "": None,
}


def test_class_lookup(ask, tmp_path):
    model = ModelFolder.open(shutil.copytree(open_model("flowers-small").path, tmp_path / "model"))
    names, split = tuple(dict.fromkeys(filter(None, LOOKUPS.values()))), model.manifest.split
    split = split.model_copy(
        update={
            "unseen": names + split.unseen[len(names) :],
            "seen": tuple(f"seen {n}" for n in range(len(split.seen))),
        }
    )
    model = publish(model.path, model.manifest.model_copy(update={"split": split}), model.manifest.files)

    python = on_the_engine(model.path)
    answers = ask(model.path, "native", [("style", "class", typed) for typed in LOOKUPS])
    for (typed, name), answer in zip(LOOKUPS.items(), answers, strict=True):
        expected = model.class_styles[name] if name else "has no class"
        assert_both_give(expected, typed, answer, outcome(python.style, name=typed), tolerance=0)


@pytest.mark.parametrize("model", ["flowers-small", "flowers"])
def test_blends(model, ask, export_of, tmp_path):
    python, shares = on_the_engine(model), [0, 0.25, 0.5, 1, 1.5]
    start, end = (python.style(name=name) for name in python.classes[:2])
    end = Style(3 * end.vector, end.space, "long")
    end.save(tmp_path / "end.json")
    requests = [
        ("style", "blend", 2, 4 - 4 * share, "class", start.label, 4 * share, "file", tmp_path / "end.json")
        for share in shares
    ]
    ends = np.stack([start.vector, end.vector])
    if python.model.manifest.architecture.unit_styles:  # Length says nothing to it, and must not count.
        ends /= np.sqrt(np.square(ends).mean(axis=1, keepdims=True))
    for share, answer in zip(shares, ask(export_of(model), "native", requests), strict=True):
        expected = {0: start.vector, 1: end.vector}.get(share, np.array([1 - share, share]) @ ends)
        assert_both_give(expected, share, answer, python.blend(start, end, share).vector)


def test_style_files_pass_both_ways(ask, tmp_path):
    python, label = on_the_engine("flowers-small"), 'röd "ros"\n\\ 🌹'
    style = python.style(name="rose")
    Style(style.vector, style.space, label).save(tmp_path / "python.json")
    requests = [
        ("style", "file", tmp_path / "python.json"),
        ("save", tmp_path / "c.json", label, "class", "rose"),
        ("save", tmp_path / "bytes.json", "r\udcf6d", "class", "rose"),
        ("save", tmp_path / "nowhere/c.json", label, "class", "rose"),
    ]
    read, _, _, refusal = ask(python.model.path, "native", requests)
    assert_both_give(style.vector, "read", read, python.style(file=tmp_path / "c.json").vector, tolerance=0)
    assert json.loads((tmp_path / "c.json").read_bytes()) == json.loads(
        (tmp_path / "python.json").read_bytes()
    )
    assert Style.load(tmp_path / "bytes.json").label == "r\ufffdd"
    assert "Cannot write" in refusal


def test_edited_and_damaged_style_files(ask, tmp_path):
    python = on_the_engine("flowers-small")
    style = python.style(name="rose")
    fields = {"format_version": 1, "style_space": style.space, "label": "x", "vector": style.vector.tolist()}

    def changed(**changes):
        kept = {key: value for key, value in (fields | changes).items() if value is not ...}
        return json.dumps(kept, indent=1).encode()

    cases = [
        (b"\xef\xbb\xbf" + changed(note="mine").replace(b"\n", b"\r\n"), style.vector),
        (changed(vector=[1] * len(style.vector)), np.ones_like(style.vector)),
        (changed(style_space="another"), "another model"),
        (changed(vector=[1.0]), "another model"),
        (changed(format_version=3), "Upgrade"),
        (changed(format_version=0), "format_version must be 1"),
        (changed(format_version=True), "format_version must be a number"),
        (changed(format_version=2, keep=None), style.vector),
        (changed(format_version=2, keep=1.5), "keep must be from 0 to 1"),
        (changed(format_version=2, keep="1"), "keep must be a number"),
        (changed(label=...), "label is missing"),
        (changed(style_space=7), "style_space must be a string"),
        (changed(vector="1"), "vector must be a list"),
        (changed(vector=[]), "vector is empty"),
        (changed(vector=["1"]), "only numbers"),
        (changed(vector=[1e300]), "between -1e15 and 1e15"),
        (changed(label="x" * 2**20), "larger than 1 MB"),
        (b"[]", "not a JSON object"),
        *(
            (content, "not a style file")
            for content in (
                changed(vector=[float("nan")]),
                changed(vector=[10**400]),
                changed(label="\ud800"),
                changed()[:-9],
                b"[" * 100_000,
                b"\x89PNG\r\n",
                b"",
            )
        ),
        (None, "Cannot read"),
    ]
    files = [tmp_path / f"{index}.json" for index in range(len(cases))]
    for file, (content, _) in zip(files, cases, strict=True):
        if content is not None:
            file.write_bytes(content)
    answers = ask(python.model.path, "native", [("style", "file", file) for file in files])
    for file, (_, expected), answer in zip(files, cases, answers, strict=True):
        assert_both_give(expected, file.name, answer, outcome(python.style, file=file), tolerance=0)


def test_attributes(backend, run, paper_model, export_of):
    python = on_the_engine(paper_model)
    values = np.linspace(0, 1, python.model.manifest.descriptions.size, dtype=np.float32)
    model = paper_model if backend == "native" else export_of(paper_model)  # The engine needs no export.
    printed = run("from_c", model, backend, stdin=" ".join(map(str, values))).stdout
    assert_both_give(python.style(attributes=values).vector, backend, np.float32(printed.split()))


SENTENCES = [
    "This flower has RED petals, and a yellow centre!",
    "pétales rosés, crème brûlée, Ångström, Straße",
    "pe\u0301tales de\u0301compose\u0301s",
    "红色的花瓣 and 桜がきれい 노란 꽃 \U00020000\U0002f800",
    "ΚΟΚΚΙΝΟΣ ΑΝΘΟΣ, İSTANBUL lalesi, ЖЁЛТЫЙ, लाल फूल, وردة حمراء",
    "pink 🌸petals👩\u200d🌾 ❤\ufe0f",
    "blue-ish/violet (spotted); colt's “foot” — snake_case… 3.5cm ½ x² \ufb01ne \uff52\uff45\uff44",
    "[CLS] white [SEP] [MASK] ##petals",
    "red\tpetals\r\nwith\x01pale\x7f\u200btips\u00adand\ufeffspots\ufffd\udcff",
    "unpronounceableheliotropism " + "é" * 100 + " " + "é" * 101 + " red\ua66e",
    "red " * 126,
]
REFUSED_SENTENCES = {
    "red " * 127: "129 tokens",
    "花" * 5000: "5002 tokens",
    " ?! 🌸": "no words",
    "": "no words",
    "not red": "cannot follow",
}


def test_sentences(ask, export_of, tmp_path):
    """With no vocabulary, as in a model of the first release, every word reaches the tokenizer."""
    model = ModelFolder.open(shutil.copytree(export_of("flowers-small"), tmp_path / "model"))
    files = {role: file for role, file in model.manifest.files.items() if role != "vocabulary"}
    python = on_the_engine(publish(model.path, model.manifest, files).path)
    sentences = [*SENTENCES, *REFUSED_SENTENCES]
    answers = ask(model.path, "native", [("style", "text", text) for text in sentences])
    for text, answer in zip(sentences, answers, strict=True):
        expected = REFUSED_SENTENCES.get(text) or python.styles.caption(text).vector
        assert_both_give(expected, text, answer, outcome(python.style, text=text))


READ_SENTENCES = [
    " An  English marigold. ",
    "a BLUE sunflower",
    "spotted pale teal corn poppies with a white centre and black edges",
    "make it purpel",
    "a daisy",
    "dusty rose with a #f80 middle",
    "a glorious vermilion flower, please",
]
UNREAD_SENTENCES = {
    "it isn\u2019t red": "cannot follow 'isnt red'",
    "红色的花": "cannot follow",
    "a sports car": "cannot follow 'sports', 'car'",
}


@pytest.mark.filterwarnings("ignore::zstgan.errors.ZstganWarning")
@pytest.mark.parametrize("model", ["flowers", "flowers-small"])
def test_sentences_that_name_a_class_or_are_refused(model, ask, export_of):
    python, sentences = on_the_engine(model), [*READ_SENTENCES, *UNREAD_SENTENCES]
    requests = [("style", "both", "Sunflower", "blue"), *(("style", "text", text) for text in sentences)]
    both, *answers = ask(export_of(model), "native", requests)
    assert_both_give(python.style(text="a blue sunflower").vector, "both", both, tolerance=1e-3)
    for text, answer in zip(sentences, answers, strict=True):
        expected = UNREAD_SENTENCES.get(text) or python.style(text=text).vector
        assert_both_give(expected, text, answer, outcome(python.style, text=text), tolerance=1e-3)


@pytest.fixture(scope="module")
def two_flowers(photos, tmp_path_factory):
    """Each has its own style."""
    flower, photo = np.asarray(Image.open(photos / "flower.png")), tmp_path_factory.mktemp("two") / "two.png"
    Image.fromarray(np.hstack([flower, flower[:, :49:-1, [0, 2, 1]]])).save(photo)
    return photo


@cache
def as_a_rose(translator, photo, strength):
    return translator.translate(photo, translator.style(name="rose"), strength=strength)[0]


@pytest.mark.parametrize("model", ["flowers-small", "flowers"])
def test_examples(model, first_backend, ask, raw, export_of, photos):
    python, examples = on_pytorch(model), [photos / "flower.png", photos / "nested/square.png"]
    [mean] = ask(
        export_of(model), first_backend, [("style", "like", 2, *raw(examples[0]), *raw(examples[1]))]
    )
    assert_both_give(python.style(like=examples).vector, "examples", mean, tolerance=2e-3)


@pytest.mark.parametrize("model", ["flowers-small", "flowers"])
def test_strength_gives_the_same_pixels(model, build, run, export_of, two_flowers, tmp_path):
    for strength in (0, 0.25, 0.625):  # These are the same as floats and as doubles.
        words = ["--class", "rose", "--strength", strength, "--backend", "native"]
        run("translate", export_of(model), two_flowers, tmp_path, *words)
        expected = as_a_rose(on_the_engine(export_of(model)), two_flowers, strength)
        largest, decibels = difference(Image.open(tmp_path / "two.png.png"), expected)
        if build.name == "sanitised" and strength > 0:  # It is not optimised, and so rounds differently.
            assert decibels >= least_decibels("native", 60)
        else:
            assert largest == 0


@pytest.mark.parametrize("model", ["flowers-small", "flowers"])
def test_strength_on_graphs_is_as_by_pytorch(model, graph_backend, run, export_of, two_flowers, tmp_path):
    for strength in (0, 0.2, 0.6):
        words = ["--class", "rose", "--strength", strength, "--backend", graph_backend]
        run("translate", export_of(model), two_flowers, tmp_path, *words)
        expected = as_a_rose(on_pytorch(model), two_flowers, strength)
        largest, decibels = difference(Image.open(tmp_path / "two.png.png"), expected)
        assert decibels >= 60 and (strength > 0 or largest == 0)


@pytest.mark.parametrize("model", ["flowers-small", "flowers"])
def test_strength_on_the_engine_is_as_by_pytorch(model, instruction_set, two_flowers):
    engine = Translator.load(model, "native", "cpu")  # A new one for each instruction set.
    for strength in (0.2, 0.6):
        results = (as_a_rose(each, two_flowers, strength) for each in (engine, on_pytorch(model)))
        # In int16, a few cells on an outline fall on the other side of a threshold.
        assert difference(*results)[1] >= least_decibels("native", 60)


@pytest.mark.filterwarnings("ignore::zstgan.errors.ZstganWarning")
@pytest.mark.parametrize("model", ["flowers-small", "flowers"])
def test_seeds(model, ask, export_of):
    python, seeds = on_the_engine(model), (0, 1, 2**63 + 5)
    rose, described = python.style(name="rose"), python.core.describe("spotted petals")
    cases = {}
    for seed in seeds:
        cases["sample", seed, "spotted petals"] = python.style(text="spotted petals", seed=seed)
        cases["sample", seed, "a blue rose"] = python.style(text="a blue rose", seed=seed)
        cases["noisy", seed, len(described), *described] = python.styles.caption("spotted petals", seed)
        cases["vary", seed, "class", "rose"] = python.styles.varied(rose, seed)
    answers = ask(export_of(model), "native", [("style", *case) for case in cases])
    for (case, style), answer in zip(cases.items(), answers, strict=True):
        assert_both_give(style.vector, case[:2], answer, tolerance=1e-3)
    for first, second in zip(answers[:4], answers[4:8], strict=True):
        assert np.abs(first - second).max() > 2e-3


def test_a_styles_keep_passes_through_files_and_blends(ask, export_of, tmp_path):
    python, file = on_the_engine("flowers"), tmp_path / "kept.json"
    rose, usual = python.style(name="rose"), python.model.manifest.architecture.keep
    Style(rose.vector, rose.space, "kept", 0.9).save(file)
    requests = [
        ("keep", "class", "rose"),
        ("keep", "blend", 2, 1, "class", "rose", 3, "file", file),
        ("save", tmp_path / "again.json", "again", "file", file),
    ]
    plain, blended, _ = ask(export_of("flowers"), "native", requests)
    np.testing.assert_allclose([*plain, *blended], [usual, 0.25 * usual + 0.75 * 0.9], atol=1e-6)
    assert Style.load(tmp_path / "again.json").keep == 0.9


def test_finding(first_backend, ask, raw, export_of, two_flowers, tmp_path):
    Image.new("RGB", (90, 70), "grey").save(tmp_path / "none.png")
    images = [two_flowers, tmp_path / "none.png"]
    answers = ask(export_of("flowers"), first_backend, [("find", *raw(image)) for image in images])
    assert [len(answer) > 0 for answer in answers] == [True, False]
    for image, answer in zip(images, answers, strict=True):
        expected = [(*found.box, found.confidence) for found in on_pytorch("flowers").find(image)]
        assert_both_give(np.ravel(expected), image.name, answer, tolerance=1e-3)


@cache
def _even_blend(example):
    """Of an example, a sentence and a class."""
    python = on_pytorch("flowers-small")
    like, text, rose = python.style(like=example), python.style(text="red petals"), python.style(name="rose")
    ends = np.stack([like.vector, text.vector, rose.vector])
    return Style((ends / np.sqrt(np.square(ends).mean(axis=1, keepdims=True))).mean(axis=0), like.space, "")


@cache
def _whole_frame(model, backend, photo, example):
    return _load(model, backend).translate(photo, _even_blend(example))[0]


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_whole_frames_are_redrawn_as_by_pytorch(backend, precision, run, export_of, photos, tmp_path):
    model, example = export_of("flowers-small", precision), photos / "flower.png"
    targets = ["--like", example, "--text", "red petals", "--class", "rose"]
    printed = run("translate", model, photos, tmp_path, *targets, "--backend", backend).stdout
    assert f"Backend {backend}" in printed
    assert f"precision {core.native_precision() if backend == 'native' else precision}" in printed
    for name in ("flower.png", "nested/square.png"):
        results = {"C++": Image.open(tmp_path / f"{name}.png")}
        if backend != "tensorrt":  # Python needs engines in the folder; C++ has built its own.
            results["Python"] = _whole_frame(model, backend, photos / name, example)
        expected = _whole_frame("flowers-small", "torch", photos / name, example)
        for language, result in results.items():
            largest, decibels = difference(result, expected)
            print(f"{language} {backend} {precision} {name}: {largest} levels, {decibels:.1f} dB")
            assert decibels >= (least_decibels(backend, 70) if precision == "fp32" else 40)
            if precision == "fp32" and name == "nested/square.png":  # Enlarging can magnify a difference.
                assert largest <= 1


@pytest.fixture(scope="module")
def recoloured(photos, tmp_path_factory):
    """A photo, and PyTorch's result and mask for it in the style of flower.png, with the outline held."""
    python, photo = on_pytorch("flowers"), tmp_path_factory.mktemp("recoloured") / "photo.png"
    Image.fromarray(load_sample_image("flower.jpg")[..., [0, 2, 1]]).save(photo)
    [result] = python.translate(photo, python.style(like=photos / "flower.png"), keep=0.5)
    return photo, result, np.max([found.mask for found in python.find(photo)], axis=0)


def test_subjects_and_their_masks(backend, run, export_of, recoloured, photos, tmp_path):
    photo, expected, expected_mask = recoloured
    words = ["--like", photos / "flower.png", "--keep", 0.5, "--backend", backend, "--save-masks"]
    run("translate", export_of("flowers"), photo, tmp_path, *words)

    result, mask = (np.asarray(Image.open(tmp_path / f"photo.png.{end}")) for end in ("png", "mask.png"))
    largest, decibels = difference(result, expected)
    print(f"C++ {backend} fp32 subjects: {largest} levels, {decibels:.1f} dB")
    assert decibels >= 60
    assert difference(mask, expected_mask)[1] >= 60
    changed = (result != Image.open(photo)).any(axis=2)
    assert changed.mean() > 0.05
    assert not changed[mask == 0].any()


@pytest.mark.parametrize("where", ["box", "mask", "whole"])
def test_where_and_keep(where, first_backend, run, export_of, photos, tmp_path):
    python, photo, mask = on_pytorch("flowers"), photos / "flower.png", Image.new("L", (409, 301))
    mask.paste(255, (150, 100, 250, 220))
    mask.save(tmp_path / "mask.png")
    words, value = {
        "box": (["--box", "90,40,130,230"], (90, 40, 130, 230)),
        "mask": (["--mask", tmp_path / "mask.png"], mask),
        "whole": (["--whole"], True),
    }[where]
    words += ["--class", "rose", "--keep", 0.1, "--backend", first_backend]
    run("translate", export_of("flowers"), photo, tmp_path, *words)
    [expected] = python.translate(photo, python.style(name="rose"), keep=0.1, **{where: value})
    assert difference(Image.open(tmp_path / "flower.png.png"), expected)[1] >= 60
