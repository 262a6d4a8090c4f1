// Builds TensorRT plans from a folder's ONNX graphs, and keeps them for next time.
#pragma once

#include <NvInferRuntime.h>

#include "runtime/folder.h"

namespace zstgan::runtime {

nvinfer1::ILogger& tensorrt_logger();

// The errors that TensorRT has logged since the last call.
std::string take_tensorrt_errors();

// From the cache if it is there. Otherwise it is built for the current GPU, which takes a while.
std::string cached_plan(const Folder& folder, const std::string& onnx_role, const EngineRecord& engine);

}  // namespace zstgan::runtime
