"""The installed TensorRT bindings have all that zstgan calls. It needs no GPU, and imports no zstgan."""

import re
from operator import attrgetter

import pytest

# With the number of arguments that zstgan passes, for what it calls.
CALLS = """
    Logger.__init__(1) Logger.ERROR nptype NetworkDefinitionCreationFlag.STRONGLY_TYPED BuilderFlag.TF32
    Builder.__init__(1) Builder.create_network(1) Builder.create_builder_config(0)
    Builder.create_optimization_profile(0) Builder.build_serialized_network(2)
    OnnxParser.__init__(2) OnnxParser.parse(1) OnnxParser.get_error(1) ParserError.desc(0)
    IBuilderConfig.clear_flag(1) IBuilderConfig.add_optimization_profile(1) IOptimizationProfile.set_shape(4)
    INetworkDefinition.num_inputs INetworkDefinition.get_input(1) ITensor.name ITensor.shape
    Runtime.__init__(1) Runtime.deserialize_cuda_engine(1) ExecutionContextAllocationStrategy.USER_MANAGED
    ICudaEngine.device_memory_size_v2 ICudaEngine.num_io_tensors ICudaEngine.get_tensor_name(1)
    ICudaEngine.get_tensor_profile_shape(2) ICudaEngine.get_tensor_dtype(1)
    ICudaEngine.create_execution_context(1) IExecutionContext.set_device_memory(2)
    IExecutionContext.set_input_shape(2) IExecutionContext.get_tensor_shape(1)
    IExecutionContext.set_tensor_address(2) IExecutionContext.execute_async_v3(1)
"""
RTX_CALLS = """
    IBuilderConfig.num_compute_capabilities IBuilderConfig.set_compute_capability(2) ComputeCapability.SM75
    ICudaEngine.create_runtime_config(0) IRuntimeConfig.set_execution_context_allocation_strategy(1)
    IRuntimeConfig.create_runtime_cache(0) IRuntimeConfig.set_runtime_cache(1)
    IRuntimeConfig.cuda_graph_strategy CudaGraphStrategy.WHOLE_GRAPH_CAPTURE
    IRuntimeCache.serialize(0) IRuntimeCache.deserialize(1)
"""


def takes(method, count):
    """By the signatures that pybind11 writes into a docstring, one for each overload."""
    signatures = re.findall(rf"{method.__name__}\(self: (.*)\) ->", method.__doc__)
    return any(each.count(": ") - each.count(" = ") <= count <= each.count(": ") for each in signatures)


@pytest.mark.parametrize(
    ("module", "calls"),
    [("tensorrt_bindings", CALLS), ("tensorrt_rtx", CALLS + RTX_CALLS)],
    ids=["trt", "rtx"],
)
def test_the_bindings_take_every_call(module, calls):
    api = pytest.importorskip(module)
    for name, count in re.findall(r"([\w.]+)(?:\((\d)\))?", calls):
        found = attrgetter(name)(api)
        assert not count or takes(found, int(count)), found.__doc__
