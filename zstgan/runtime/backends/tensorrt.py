"""An export's engines on TensorRT or TensorRT-RTX."""

from functools import partial

from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Engine
from zstgan.runtime.backends.backend import Backend, Graph, Unavailable
from zstgan.runtime.backends.exports import best_for, export_command, exports_in
from zstgan.runtime.backends.native import open_export
from zstgan.runtime.backends.steady import SteadyGraph
from zstgan.runtime.backends.tensorrt_install import TensorRT

_MOST_CONTEXTS = 24


def open_tensorrt(model: ModelFolder, device: str) -> Backend:
    exports = exports_in(model, "tensorrt")
    tensorrt = TensorRT.find(device)
    engines = {name: export.engine for name, export in exports.items() if export.engine is not None}
    fitting = {name: exports[name] for name in engines if engines[name].machine == tensorrt.machine}
    if not fitting:
        built = " and ".join(sorted({engine.machine for engine in engines.values()}))
        rebuild = export_command(
            model, "tensorrt", "--precision", exports[best_for("cuda", exports)].precision
        )
        raise Unavailable(
            f"The engines in {model.path} are for {built}, but this is {tensorrt.machine}.\n"
            f"Build them here: {rebuild}"
        )
    if tensorrt.gpu is None or not tensorrt.can_run:
        found = "no such GPU" if tensorrt.gpu is None else tensorrt.gpu.name
        raise Unavailable(f"The engines in {model.path} are for {tensorrt.machine}, but CUDA finds {found}.")
    name = best_for("cuda", fitting)
    load = partial(open_engine, tensorrt=tensorrt, limits=engines[name])
    return open_export(model, name, f"cuda:{tensorrt.gpu.index}", load)


def open_engine(content: bytes, tensorrt: TensorRT, limits: Engine) -> Graph:
    from zstgan.runtime.backends.tensorrt_engine import Context, LoadedEngine  # It needs cuda-bindings.

    engine = LoadedEngine(content, tensorrt, limits)
    dedicate = partial(Context, engine, for_one_shape=True)
    return SteadyGraph(Context(engine, for_one_shape=False), dedicate, engine.most_rows, _MOST_CONTEXTS)
