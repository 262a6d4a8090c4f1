# Defines TensorRT::TensorRT, with its ONNX parser and the CUDA runtime, from JetPack, packages or the archive.
find_path(TensorRT_INCLUDE_DIR NvInfer.h)
find_path(TensorRT_PARSER_INCLUDE_DIR NvOnnxParser.h HINTS "${TensorRT_INCLUDE_DIR}")
find_library(TensorRT_LIBRARY nvinfer)
find_library(TensorRT_PARSER_LIBRARY nvonnxparser)
if(TensorRT_INCLUDE_DIR)
  find_package(CUDAToolkit)
  file(STRINGS "${TensorRT_INCLUDE_DIR}/NvInferVersion.h" major
       REGEX "#define (NV_TENSORRT_MAJOR|TRT_MAJOR_ENTERPRISE) [0-9]+")
  string(REGEX MATCH "[0-9]+" TensorRT_VERSION "${major}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  TensorRT
  REQUIRED_VARS
    TensorRT_LIBRARY TensorRT_PARSER_LIBRARY TensorRT_INCLUDE_DIR TensorRT_PARSER_INCLUDE_DIR CUDAToolkit_FOUND
  VERSION_VAR TensorRT_VERSION)

if(TensorRT_FOUND AND NOT TARGET TensorRT::TensorRT)
  add_library(TensorRT::TensorRT INTERFACE IMPORTED)
  target_include_directories(
    TensorRT::TensorRT INTERFACE "${TensorRT_INCLUDE_DIR}" "${TensorRT_PARSER_INCLUDE_DIR}")
  target_link_libraries(
    TensorRT::TensorRT INTERFACE "${TensorRT_LIBRARY}" "${TensorRT_PARSER_LIBRARY}" CUDA::cudart)
endif()
