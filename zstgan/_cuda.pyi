from typing import ClassVar, TypeAlias

# Of a dense tensor on the current device, or 0 for none. Shapes and types are in csrc/ops/cuda/*.h.
_Address: TypeAlias = int

BUILD: str
NORM_STATISTICS: int
PENALTY_SCRATCH: int

class ElementType:
    __members__: ClassVar[dict[str, ElementType]]

class Queue:
    def __init__(self, stream: int, multiprocessors: int, /) -> None: ...

class NormProblem:
    def __init__(
        self,
        type: ElementType,
        samples: int,
        pixels: int,
        channels: int,
        scale: _Address,
        shift: _Address,
        slope: float,
        /,
    ) -> None: ...

class Batch:
    def __init__(self, type: ElementType, samples: int, elements: int, /) -> None: ...

def device_problem() -> str: ...
def instance_norm_scratch_floats(problem: NormProblem, queue: Queue) -> int: ...
def instance_norm_forward(
    problem: NormProblem,
    x: _Address,
    skip: _Address,
    epsilon: float,
    y: _Address,
    statistics: _Address,
    scratch: _Address,
    queue: Queue,
) -> None: ...
def instance_norm_backward(
    problem: NormProblem,
    grad_y: _Address,
    x: _Address,
    statistics: _Address,
    grad_x: _Address,
    grad_scale: _Address,
    grad_shift: _Address,
    scratch: _Address,
    queue: Queue,
) -> None: ...
def mix_samples(
    batch: Batch, real: _Address, fake: _Address, mix: _Address, mixed: _Address, queue: Queue
) -> None: ...
def norm_penalty_forward(
    batch: Batch,
    x: _Address,
    epsilon: float,
    penalty: _Address,
    norms: _Address,
    scratch: _Address,
    queue: Queue,
) -> None: ...
def norm_penalty_backward(
    batch: Batch, grad_penalty: _Address, x: _Address, norms: _Address, grad_x: _Address, queue: Queue
) -> None: ...
