find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_hint
  OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(pybind11 CONFIG REQUIRED HINTS "${pybind11_hint}")

# NO_EXTRAS: link-time optimisation would slow the build, and the bindings gain nothing from it.
pybind11_add_module(_core NO_EXTRAS
  bottleneck.cpp engine.cpp framing.cpp instance_norm.cpp module.cpp penalty.cpp styles.cpp subjects.cpp tensor.cpp
  transformer.cpp warp.cpp winograd.cpp)
target_link_libraries(_core PRIVATE zstgan::engine zstgan::styles zstgan::subjects)
install(TARGETS _core LIBRARY DESTINATION zstgan COMPONENT python)
