cmake_minimum_required(VERSION 3.22)
project(zstgan VERSION 0.2.0 LANGUAGES CXX)

option(ZSTGAN_PYTHON "Build the Python extension zstgan._core instead of libzstgan" OFF)
option(ZSTGAN_TESTS "Build the engine's test program too" OFF)
option(ZSTGAN_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>")
if(ZSTGAN_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>")
endif()

add_subdirectory(csrc/ops)
add_subdirectory(csrc/engine)
add_subdirectory(csrc/style)
add_subdirectory(csrc/segment)
add_subdirectory(csrc/track)
add_subdirectory(csrc/composite)
# Headers take most of the compiler's time, so each of these is compiled as one file.
set_target_properties(zstgan_engine zstgan_style zstgan_segment zstgan_track zstgan_composite PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# As for the sketch in csrc/ops: square roots and clamps then need no branch.
set_property(TARGET zstgan_engine zstgan_segment zstgan_track zstgan_composite
  APPEND PROPERTY COMPILE_OPTIONS -fno-math-errno -fno-trapping-math)
add_subdirectory(csrc/runtime)
if(ZSTGAN_PYTHON)
  add_subdirectory(csrc/python)
endif()
add_subdirectory(csrc/ops/cuda)
if(ZSTGAN_TESTS)
  add_subdirectory(tests/engine)
endif()
