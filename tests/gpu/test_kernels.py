"""The CUDA kernels through the public ops, against the references in float64 on the CPU."""

import pytest
import torch
from torch.testing import assert_close

from zstgan.errors import ZstganError
from zstgan.ops import dispatch, gradient_penalty, instance_norm, norm, penalty, residual_block
from zstgan.ops.norm import instance_norm_reference
from zstgan.ops.penalty import gradient_penalty_reference
from zstgan.ops.residual import residual_block_reference
from zstgan.ops.selfcheck import check_kernels

TOLERANCES = {torch.float32: 1e-4, torch.float16: 2e-3, torch.bfloat16: 1e-2}
EACH_TYPE = pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
# Whole packs and not, one tile and several, one chunk and several.
SHAPES = [(1, 1, 1, 1), (2, 24, 1, 1), (3, 5, 1, 7), (2, 48, 16, 16), (1, 72, 23, 29), (2, 67, 13, 11)]


def draw(shape, dtype=torch.float32):
    x, skip, grad_y = (
        torch.randn(shape).to(dtype).contiguous(memory_format=torch.channels_last) for _ in range(3)
    )
    scale, shift = torch.randn(shape[0], 2 * shape[1]).chunk(2, dim=1)
    return {"x": x, "scale": scale, "shift": shift, "skip": skip}, grad_y


def differentiate(op, inputs, grad_y, convert, **options):
    leaves = {name: convert(t).detach().requires_grad_() for name, t in inputs.items()}
    y = op(**leaves, **options)
    return [t.cpu() for t in (y, *torch.autograd.grad(y, list(leaves.values()), convert(grad_y)))]


def assert_norm_matches(inputs, grad_y, convert, slope=0.2):
    actual = differentiate(instance_norm, inputs, grad_y, convert, slope=slope)
    exact = differentiate(instance_norm_reference, inputs, grad_y, torch.Tensor.double, slope=slope)
    assert actual[0].dtype == grad_y.dtype
    assert_close(
        actual, exact, check_dtype=False, rtol=TOLERANCES[grad_y.dtype], atol=TOLERANCES[grad_y.dtype]
    )


@EACH_TYPE
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("slope", "has_skip"), [(0.0, False), (0.2, True)])
def test_norm(device, dtype, shape, slope, has_skip):
    inputs, grad_y = draw(shape, dtype)
    if not has_skip:
        del inputs["skip"]
    assert_norm_matches(inputs, grad_y, lambda t: t.to(device), slope)


def one_element_off(t):
    """Dense and channels-last, but starting where a 16-byte access would fault."""
    return t.new_empty(t.numel() + 1).as_strided(t.shape, t.stride(), 1).copy_(t)


@pytest.mark.parametrize(
    "arrange",
    [torch.Tensor.contiguous, one_element_off, lambda t: t.repeat_interleave(2, dim=3)[..., 1::2]],
    ids=["channels_first", "misaligned", "sliced"],
)
def test_norm_in_any_layout(device, arrange):
    inputs, grad_y = draw((2, 16, 25, 27), torch.bfloat16)
    assert_norm_matches(inputs, grad_y, lambda t: arrange(t.to(device)) if t.dim() == 4 else t.to(device))


@pytest.mark.parametrize("mean", [1e3, -1e6])
def test_large_mean(device, mean):
    inputs, grad_y = draw((1, 32, 33, 31))
    inputs["x"] += mean
    assert_norm_matches(inputs, grad_y, lambda t: t.to(device), slope=1.0)


def test_outlier_in_the_first_pixel(device):
    inputs, grad_y = draw((1, 12, 64, 64))
    inputs["x"][:, :, 0, 0] = 1e3
    assert_norm_matches(inputs, grad_y, lambda t: t.to(device), slope=1.0)


@EACH_TYPE
def test_flat_input_gives_the_shift(device, dtype):
    x, shift = (
        torch.full((1, 8, 9, 9), 1234.567, dtype=dtype, device=device),
        torch.randn(1, 8, device=device),
    )
    assert torch.equal(instance_norm(x, shift, shift), shift.to(dtype)[..., None, None].expand_as(x))


def test_float16_checkerboard_has_float32_statistics(device):
    signs = torch.tensor([[1.0, -1.0], [-1.0, 1.0]], device=device).repeat(1, 8, 8, 8).half()
    ones = torch.ones(1, 8, device=device)
    assert_close(instance_norm(512 * signs, ones, 0 * ones), signs)


def test_nan_stays_visible_and_in_its_own_channel(device):
    inputs, _ = draw((2, 24, 25, 25))
    inputs["x"][1, 4, 5, 5] = torch.nan
    y = instance_norm(**{name: t.to(device) for name, t in inputs.items()}, slope=0.0)
    assert torch.equal(y.isnan().cpu(), inputs["x"].isnan().any(dim=(2, 3), keepdim=True).expand_as(y))


def test_residual_block(device):
    x, weights, (scales, shifts) = (
        torch.randn(2, 8, 7, 11),
        torch.randn(2, 8, 8, 3, 3),
        torch.randn(2, 2, 2, 8),
    )
    inputs, grad_y = {"x": x, "weights": weights, "scales": scales, "shifts": shifts}, torch.randn_like(x)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        actual = differentiate(residual_block, inputs, grad_y, lambda t: t.to(device))
    exact = differentiate(residual_block_reference, inputs, grad_y, torch.Tensor.double)
    assert_close(actual, exact, check_dtype=False, rtol=1e-3, atol=1e-3)


@EACH_TYPE
@pytest.mark.parametrize("shape", [(1,), (5, 31), (2, 3, 64, 56), (1, 3, 67, 61)], ids=str)
def test_penalty(device, dtype, shape):
    real, fake = torch.randn(2, *shape).to(dtype)
    weight, mix = 3 * torch.randn(shape[1:]) / real[0].numel() ** 0.5, torch.rand(shape[0])

    def run(op, convert):
        leaf = convert(weight).requires_grad_()
        value = op(lambda x: leaf * x.to(leaf.dtype).sin(), convert(real), convert(fake), convert(mix))
        return [t.cpu() for t in (value, *torch.autograd.grad(10 * value, leaf))]

    actual = run(gradient_penalty, lambda t: t.to(device, copy=True))
    for ours, exact in zip(actual, run(gradient_penalty_reference, torch.Tensor.double), strict=True):
        assert (ours - exact).norm() <= 2 * TOLERANCES[dtype] * exact.norm()


def test_penalty_of_more_samples_than_a_block_has_threads(device):
    real = torch.arange(300.0, device=device)[:, None]
    # This critic's gradient is its input.
    value = gradient_penalty(lambda x: x.square() / 2, real, real, torch.rand(300, device=device))
    assert_close(value, (real - 1).square().mean())


def test_zero_critic_gradient_is_finite(device):
    weight = torch.zeros(8, device=device, requires_grad=True)
    real, fake = torch.randn(2, 4, 8, device=device)
    value = gradient_penalty(lambda x: x @ weight, real, fake, torch.rand(4, device=device))
    assert value.item() == pytest.approx(1, abs=1e-5)
    assert not torch.autograd.grad(value, weight)[0].any()


@pytest.mark.parametrize(("name", "shape"), [("scale", (2, 4)), ("shift", (3,)), ("skip", (2, 3, 4, 5))])
def test_wrong_shapes_are_named(device, name, shape):
    inputs = draw((2, 3, 4, 4))[0] | {name: torch.zeros(shape)}
    with pytest.raises(ValueError, match=f"{name} must have shape"):
        instance_norm(**{name: t.to(device) for name, t in inputs.items()})


@EACH_TYPE
def test_first_use_passes_in_any_mode_and_draws_no_random_numbers(device, dtype):
    dispatch._passes_first_use.cache_clear()
    before = torch.get_rng_state()
    with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16):
        assert dispatch._gpu_is_ready(device, dtype)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(
    ("op", "damage"),
    [
        (norm._forward, lambda outputs: outputs[0][0, 0, 0, 0].fill_(torch.nan)),
        (norm._backward, lambda outputs: outputs[-1].mul_(1.01)),
        (penalty._mix, lambda mixed: mixed.mul_(1.01)),
        (penalty._forward, lambda outputs: outputs[0].mul_(1.01)),
        (penalty._backward, lambda gradient: gradient.mul_(1.01)),
    ],
    ids=["norm", "norm_backward", "mix", "penalty", "penalty_backward"],
)
def test_first_use_stops_on_a_wrong_kernel(device, monkeypatch, op, damage):
    right = op._backend_fns[device.type]

    def wrong(*arguments):
        damage(outputs := right(*arguments))
        return outputs

    monkeypatch.setitem(op._backend_fns, device.type, wrong)
    with pytest.raises(ZstganError, match="differs from its reference"):
        check_kernels(device, torch.float32)


def test_the_kernels_can_be_switched_off(device, monkeypatch):
    monkeypatch.setenv("ZSTGAN_CUDA_KERNELS", "OFF")
    assert not dispatch._passes_first_use.__wrapped__(device, torch.float32)


def test_first_use_inside_torch_compile_leaves_one_graph(device):
    def normalise(x, scale):
        assert dispatch._gpu_is_ready(x.device, x.dtype)
        return instance_norm(x, scale, scale, slope=0.2, skip=x)

    dispatch._passes_first_use.cache_clear()
    inputs, grad_y = draw((2, 8, 5, 5))
    inputs = {name: inputs[name] for name in ("x", "scale")}
    compiled = torch.compile(normalise, fullgraph=True, backend="aot_eager")
    actual, expected = (
        differentiate(op, inputs, grad_y, lambda t: t.to(device)) for op in (compiled, normalise)
    )
    assert_close(actual, expected)
