"""The CUDA kernels, on tensors. Each call checks its inputs and launches on torch's current stream.

Results are allocated by the caller, dense and on the same device.
"""

import importlib.util
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

IS_BUILT = importlib.util.find_spec("zstgan._cuda") is not None
if IS_BUILT:
    from zstgan import _cuda

DTYPES = {torch.float32: "float32", torch.float16: "float16", torch.bfloat16: "bfloat16"}


def build() -> str:
    return _cuda.BUILD


def device_problem(device: torch.device) -> str:
    """Why the kernels cannot run on `device`, such as a driver older than their nvcc. Empty if they can."""
    with _queue(device):
        return _cuda.device_problem()


def instance_norm_forward(
    x: Tensor,
    scale: Tensor,
    shift: Tensor,
    skip: Tensor | None,
    slope: float,
    epsilon: float,
    y: Tensor,
    statistics: Tensor,
) -> None:
    x, scale, shift = _channels_last(x), scale.contiguous(), shift.contiguous()
    skip = None if skip is None else _channels_last(skip)
    problem = _norm_problem(x, scale, shift, slope)
    with _queue(x.device) as queue:
        scratch = scale.new_empty(_cuda.instance_norm_scratch_floats(problem, queue))
        _cuda.instance_norm_forward(
            problem,
            x=x.data_ptr(),
            skip=0 if skip is None else _twin("skip", skip, x),
            epsilon=epsilon,
            y=y.data_ptr(),
            statistics=_statistics(statistics, x),
            scratch=scratch.data_ptr(),
            queue=queue,
        )


def instance_norm_backward(
    grad_y: Tensor,
    x: Tensor,
    scale: Tensor,
    shift: Tensor,
    statistics: Tensor,
    slope: float,
    grad_x: Tensor,
    grad_scale: Tensor,
    grad_shift: Tensor,
) -> None:
    grad_y, x, scale, shift = (
        _channels_last(grad_y),
        _channels_last(x),
        scale.contiguous(),
        shift.contiguous(),
    )
    problem = _norm_problem(x, scale, shift, slope)
    with _queue(x.device) as queue:
        scratch = scale.new_empty(_cuda.instance_norm_scratch_floats(problem, queue))
        _cuda.instance_norm_backward(
            problem,
            grad_y=_twin("grad_y", grad_y, x),
            x=x.data_ptr(),
            statistics=_statistics(statistics, x),
            grad_x=grad_x.data_ptr(),
            grad_scale=grad_scale.data_ptr(),
            grad_shift=grad_shift.data_ptr(),
            scratch=scratch.data_ptr(),
            queue=queue,
        )


def mix_samples(real: Tensor, fake: Tensor, mix: Tensor, mixed: Tensor) -> None:
    """Here and below, a batch is dense [N, D]."""
    with _queue(real.device) as queue:
        _cuda.mix_samples(
            _batch(real),
            real=real.data_ptr(),
            fake=_twin("fake", fake, real),
            mix=_floats("mix", mix, real.shape[:1], real),
            mixed=mixed.data_ptr(),
            queue=queue,
        )


def norm_penalty_forward(x: Tensor, epsilon: float, penalty: Tensor, norms: Tensor) -> None:
    scratch = norms.new_empty((len(x), _cuda.PENALTY_SCRATCH))
    with _queue(x.device) as queue:
        _cuda.norm_penalty_forward(
            _batch(x),
            x=x.data_ptr(),
            epsilon=epsilon,
            penalty=penalty.data_ptr(),
            norms=norms.data_ptr(),
            scratch=scratch.data_ptr(),
            queue=queue,
        )


def norm_penalty_backward(grad_penalty: Tensor, x: Tensor, norms: Tensor, grad_x: Tensor) -> None:
    with _queue(x.device) as queue:
        _cuda.norm_penalty_backward(
            _batch(x),
            grad_penalty=_floats("grad_penalty", grad_penalty, (), x),
            x=x.data_ptr(),
            norms=_floats("norms", norms, x.shape[:1], x),
            grad_x=grad_x.data_ptr(),
            queue=queue,
        )


@contextmanager
def _queue(device: torch.device) -> Iterator["_cuda.Queue"]:
    multiprocessors = torch.cuda.get_device_properties(device).multi_processor_count
    with torch.cuda.device(device):
        yield _cuda.Queue(torch.cuda.current_stream(device).cuda_stream, multiprocessors)


def _channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def _element_type(x: Tensor) -> "_cuda.ElementType":
    return _cuda.ElementType.__members__[DTYPES[x.dtype]]


def _batch(x: Tensor) -> "_cuda.Batch":
    return _cuda.Batch(_element_type(x), *x.shape)


def _norm_problem(x: Tensor, scale: Tensor, shift: Tensor, slope: float) -> "_cuda.NormProblem":
    samples, channels, height, width = x.shape
    scales, shifts = _floats("scale", scale, x.shape[:2], x), _floats("shift", shift, x.shape[:2], x)
    return _cuda.NormProblem(_element_type(x), samples, height * width, channels, scales, shifts, slope)


def _statistics(statistics: Tensor, x: Tensor) -> int:
    return _floats("statistics", statistics, (len(x), _cuda.NORM_STATISTICS, x.shape[1]), x)


def _twin(name: str, tensor: Tensor, x: Tensor) -> int:
    return _address(name, tensor, x.shape, x.dtype, x.device)


def _floats(name: str, tensor: Tensor, shape: Sequence[int], x: Tensor) -> int:
    return _address(name, tensor, shape, torch.float32, x.device)


def _address(
    name: str, tensor: Tensor, shape: Sequence[int], dtype: torch.dtype, device: torch.device
) -> int:
    if tensor.shape != shape:
        raise ValueError(f"{name} must have shape {list(shape)}, but it has shape {list(tensor.shape)}")
    if (tensor.dtype, tensor.device) != (dtype, device):
        raise ValueError(f"{name} must be {dtype} on {device}, but it is {tensor.dtype} on {tensor.device}")
    return tensor.data_ptr()
