import pytest
import torch
from torch.testing import assert_close

from zstgan.ops import instance_norm, modulate
from zstgan.ops.norm import instance_norm_reference, modulate_reference

SHAPES = [(1, 1, 1, 1), (2, 24, 1, 1), (3, 5, 1, 7), (2, 31, 5, 13), (1, 48, 8, 8), (3, 67, 17, 19)]
TOLERANCES = {torch.float32: {"rtol": 1e-4, "atol": 1e-4}, torch.bfloat16: {"rtol": 1e-2, "atol": 1e-2}}
LAYOUTS = {
    "channels_last": lambda x: x.contiguous(memory_format=torch.channels_last),
    "channels_first": lambda x: x.contiguous(),
    "sliced": lambda x: x.repeat_interleave(2, dim=3)[..., 1::2],
}


def draw(shape, dtype=torch.float32, layout="channels_last"):
    x, skip, grad_y = (LAYOUTS[layout](torch.randn(shape).to(dtype)) for _ in range(3))
    scale, shift = torch.randn(shape[0], 2 * shape[1]).chunk(2, dim=1)
    return {"x": x, "scale": scale, "shift": shift, "skip": skip, "grad_y": grad_y}


def run(op, tensors, slope=0.2):
    """The output and every gradient, by name."""
    inputs = {name: t.detach().requires_grad_() for name, t in tensors.items() if name != "grad_y"}
    y = op(**inputs, slope=slope)
    gradients = torch.autograd.grad(y, list(inputs.values()), tensors["grad_y"])
    return {"y": y, **dict(zip(inputs, gradients, strict=True))}


def assert_matches_float64(tensors, slope=0.2):
    exact = run(instance_norm_reference, {name: t.double() for name, t in tensors.items()}, slope)
    actual = run(instance_norm, tensors, slope)
    assert actual["y"].dtype == tensors["x"].dtype
    assert_close(actual, exact, check_dtype=False, **TOLERANCES[tensors["x"].dtype])


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("slope", "has_skip"), [(0.0, False), (0.2, True), (1.0, True)])
def test_outputs_and_gradients(instruction_set, dtype, shape, slope, has_skip):
    tensors = draw(shape, dtype)
    if not has_skip:
        del tensors["skip"]
    assert_matches_float64(tensors, slope)


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(dtype, layout):
    assert_matches_float64(draw((2, 19, 9, 11), dtype, layout))


def test_reference_is_the_formula():
    x, scale, shift, skip, _ = (t.double() for t in draw((2, 3, 4, 5)).values())
    variance, mean = torch.var_mean(x, dim=(2, 3), keepdim=True, correction=0)
    z = (x - mean) / (variance + 1e-5).sqrt() * scale[..., None, None] + shift[..., None, None]
    expected = torch.where(z > 0, z, 0.3 * z) + skip
    assert_close(instance_norm_reference(x, scale, shift, slope=0.3, skip=skip), expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64], ids=str)
def test_expanded_parameters_of_any_float_type(dtype):
    tensors = draw((3, 10, 6, 6))
    tensors["scale"], tensors["shift"] = (torch.randn(10).to(dtype).expand(3, 10) for _ in range(2))
    assert_close(run(instance_norm, tensors), run(instance_norm_reference, tensors), rtol=1e-2, atol=1e-4)


@pytest.mark.parametrize("mean", [1e3, -1e6])
def test_large_mean(instruction_set, mean):
    tensors = draw((2, 21, 33, 31))
    tensors["x"] += mean
    assert_matches_float64(tensors, slope=1.0)


def test_outlier_in_the_first_pixel(instruction_set):
    tensors = draw((1, 21, 64, 64))
    tensors["x"][:, :, 0, 0] = 1e4
    assert_matches_float64(tensors, slope=1.0)


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
def test_flat_input_gives_the_shift(instruction_set, dtype):
    tensors = draw((2, 21, 9, 9), dtype)
    tensors["x"].fill_(1234.567)
    del tensors["skip"]
    results = run(instance_norm, tensors, slope=1.0)
    assert torch.equal(results["y"], tensors["shift"].to(dtype)[..., None, None].expand(-1, -1, 9, 9))
    assert all(result.isfinite().all() for result in results.values())


def test_float16_checkerboard_has_float32_statistics():
    signs = torch.tensor([[1.0, -1.0], [-1.0, 1.0]]).repeat(1, 1, 8, 8).half()
    assert_close(instance_norm(512 * signs, torch.ones(1, 1), torch.zeros(1, 1)), signs)


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
def test_nan_stays_visible_and_in_its_own_channel(instruction_set, dtype):
    tensors = draw((2, 21, 9, 9), dtype)
    tensors["x"][1, 4, 5, 5] = torch.nan
    expected = torch.zeros(2, 21, 9, 9, dtype=torch.bool)
    expected[1, 4] = True
    assert torch.equal(run(instance_norm, tensors, slope=0.0)["y"].isnan(), expected)


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
def test_bits_depend_on_neither_threads_nor_batch(instruction_set, set_threads, dtype):
    tensors = draw((5, 43, 33, 31), dtype)
    set_threads(1)
    expected = run(instance_norm, tensors)
    for threads in (2, 3, 7):
        set_threads(threads)
        assert_close(run(instance_norm, tensors), expected, rtol=0, atol=0)
        alone = run(instance_norm, {name: t[2:3] for name, t in tensors.items()})
        assert_close(alone, {name: t[2:3] for name, t in expected.items()}, rtol=0, atol=0)


def test_second_derivative_with_parameters_computed_from_the_input():
    tensors = draw((2, 6, 5, 5))

    def second_derivative(op):
        x = tensors["x"].detach().requires_grad_()
        y = op(x, x.mean(dim=(2, 3)) + 1, tensors["shift"], slope=0.2, skip=x)
        (first,) = torch.autograd.grad(y, x, tensors["grad_y"], create_graph=True)
        return first, torch.autograd.grad(first.square().sum(), x)

    expected = second_derivative(instance_norm_reference)
    assert_close(second_derivative(instance_norm), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("x", (2, 3, 4), r"x must be \[N, C, H, W\]"),
        ("scale", (2, 4), r"scale must have shape \[2, 3\], but it has shape \[2, 4\]"),
        ("shift", (3,), r"shift must have shape \[2, 3\]"),
        ("skip", (2, 3, 4, 5), "skip .* must have shape"),
    ],
)
def test_wrong_shapes_are_named(name, shape, message):
    with pytest.raises(ValueError, match=message):
        run(instance_norm, {**draw((2, 3, 4, 4)), name: torch.zeros(shape)})


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_modulation_alone(instruction_set, kernel_calls, dtype, shape):
    tensors = draw(shape, dtype)
    del tensors["skip"]
    exact = run(modulate_reference, {name: t.double() for name, t in tensors.items()})
    assert_close(run(modulate, tensors), exact, check_dtype=False, **TOLERANCES[dtype])
    assert kernel_calls == ["instance_norm_forward", "instance_norm_backward"]


def test_second_derivatives_of_modulation():
    tensors = draw((2, 5, 3, 4))
    del tensors["skip"]

    def gradient_of(op):
        return lambda x, **rest: torch.autograd.grad(op(x, **rest).square().sum(), x, create_graph=True)[0]

    assert_close(run(gradient_of(modulate), tensors), run(gradient_of(modulate_reference), tensors))
