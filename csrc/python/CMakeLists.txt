find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_hint
  OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(pybind11 CONFIG REQUIRED HINTS "${pybind11_hint}")

# The names of the xkcd colour survey (Munroe, 2010; CC0), as JSON. Taking them now keeps matplotlib out of an install.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import json, matplotlib.colors as c; print(json.dumps(c.XKCD_COLORS))"
  OUTPUT_VARIABLE colours COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "xkcd:" "" colours "${colours}")
file(CONFIGURE OUTPUT colour_names.h CONTENT [[constexpr char kColourNames[] = R"(@colours@)";]] @ONLY)

set(runtime_bindings backends.cpp engine.cpp framing.cpp module.cpp styles.cpp subjects.cpp translator.cpp)
# NO_EXTRAS: link-time optimisation would slow the build, and the bindings gain nothing from it.
pybind11_add_module(_core NO_EXTRAS ${runtime_bindings}
  instance_norm.cpp penalty.cpp tensor.cpp transformer.cpp winograd.cpp)
# As one file, which reads pybind11's headers once.
set_source_files_properties(${runtime_bindings} PROPERTIES UNITY_GROUP runtime)
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(_core PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(_core PRIVATE zstgan::translator)
install(TARGETS _core LIBRARY DESTINATION zstgan COMPONENT python)
