# Defines ONNXRuntime::ONNXRuntime, from Microsoft's archive, a distribution's package or conda-forge's.
find_path(ONNXRuntime_INCLUDE_DIR onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ONNXRuntime_LIBRARY onnxruntime)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(ONNXRuntime REQUIRED_VARS ONNXRuntime_LIBRARY ONNXRuntime_INCLUDE_DIR)

if(ONNXRuntime_FOUND AND NOT TARGET ONNXRuntime::ONNXRuntime)
  add_library(ONNXRuntime::ONNXRuntime INTERFACE IMPORTED)
  target_include_directories(ONNXRuntime::ONNXRuntime INTERFACE "${ONNXRuntime_INCLUDE_DIR}")
  target_link_libraries(ONNXRuntime::ONNXRuntime INTERFACE "${ONNXRuntime_LIBRARY}")
endif()
