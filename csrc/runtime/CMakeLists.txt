# The Translator. Python's extension links it too, so it needs no library beyond the compiler's.
find_package(OpenMP REQUIRED COMPONENTS CXX)
add_library(zstgan_translator STATIC backend.cpp batcher.cpp native.cpp scene.cpp style_maker.cpp translator.cpp)
add_library(zstgan::translator ALIAS zstgan_translator)
set_target_properties(zstgan_translator PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(zstgan_translator PUBLIC include)
target_link_libraries(zstgan_translator PUBLIC zstgan::engine zstgan::style zstgan::track zstgan::composite
  PRIVATE OpenMP::OpenMP_CXX)
if(ZSTGAN_PYTHON)
  return()
endif()

# libzstgan, the C++ library.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

find_package(nlohmann_json 3.10 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)

set(json_readers files.cpp folder.cpp style_files.cpp)
set(the_rest graphs.cpp interface.cpp library.cpp text_encoder.cpp unicode.cpp)
add_library(zstgan SHARED ${json_readers} ${the_rest})
# Headers take most of the compiler's time, so each group is compiled as one file.
set_source_files_properties(${json_readers} wordpiece.cpp PROPERTIES UNITY_GROUP json)
set_source_files_properties(${the_rest} PROPERTIES UNITY_GROUP rest)
add_library(zstgan::zstgan ALIAS zstgan)
target_include_directories(zstgan PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(zstgan INTERFACE cxx_std_17)
target_link_libraries(zstgan PRIVATE
  zstgan::translator nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX OpenSSL::Crypto Threads::Threads)
set_target_properties(zstgan PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  UNITY_BUILD ON
  UNITY_BUILD_MODE GROUP
  VISIBILITY_INLINES_HIDDEN ON
  INSTALL_RPATH_USE_LINK_PATH ON)

# A backend is built if its package is found, and must be found if <package>_ROOT says where it is.
function(zstgan_add_backend name package)
  cmake_parse_arguments(PARSE_ARGV 2 backend "" VERSION SOURCES)
  if(${package}_ROOT OR DEFINED ENV{${package}_ROOT})
    find_package(${package} ${backend_VERSION} MODULE REQUIRED)
  else()
    find_package(${package} ${backend_VERSION} MODULE QUIET)
  endif()
  set(opener nullptr)
  if(${package}_FOUND)
    set(opener open_${name})
    target_sources(zstgan PRIVATE ${backend_SOURCES})
    target_link_libraries(zstgan PRIVATE ${package}::${package})
    # INSTALL_RPATH_USE_LINK_PATH leaves out folders inside the checkout, such as .venv's torch.
    get_target_property(libraries ${package}::${package} INTERFACE_LINK_LIBRARIES)
    list(GET libraries 0 library)
    cmake_path(GET library PARENT_PATH folder)
    cmake_path(IS_PREFIX CMAKE_SOURCE_DIR "${folder}" NORMALIZE in_checkout)
    if(in_checkout)
      set_property(TARGET zstgan APPEND PROPERTY INSTALL_RPATH "${folder}")
    endif()
    message(STATUS "libzstgan: with the ${name} backend")
  else()
    message(STATUS "libzstgan: without the ${name} backend; -D${package}_ROOT=<folder> adds it")
  endif()
  string(TOUPPER "ZSTGAN_OPEN_${name}" macro)
  set_property(TARGET zstgan APPEND PROPERTY COMPILE_DEFINITIONS ${macro}=${opener})
  set(has_${name} ${${package}_FOUND} PARENT_SCOPE)
endfunction()

zstgan_add_backend(tensorrt TensorRT VERSION 10
  SOURCES engine_cache.cpp tensorrt_backend.cpp tensorrt_engine.cpp tensorrt_plans.cpp)
zstgan_add_backend(onnx ONNXRuntime SOURCES onnx_backend.cpp)
zstgan_add_backend(torchscript LibTorch SOURCES torchscript_backend.cpp)

find_package(ICU QUIET COMPONENTS uc data)
if(ICU_FOUND)
  target_compile_definitions(zstgan PRIVATE ZSTGAN_ICU)
  target_link_libraries(zstgan PRIVATE ICU::uc ICU::data)
else()
  message(STATUS "libzstgan: without ICU, so class names ignore case only in ASCII; libicu-dev adds it")
endif()
if(ICU_FOUND AND has_onnx)
  target_compile_definitions(zstgan PRIVATE ZSTGAN_SENTENCES)
  target_sources(zstgan PRIVATE wordpiece.cpp)
  message(STATUS "libzstgan: with sentences")
else()
  message(STATUS "libzstgan: without sentences, which need ICU and the onnx backend")
endif()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/zstgan")
write_basic_package_version_file(zstganConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS zstgan EXPORT zstgan)
install(DIRECTORY include/zstgan TYPE INCLUDE)
install(EXPORT zstgan NAMESPACE zstgan:: FILE zstganConfig.cmake DESTINATION "${package_folder}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/zstganConfigVersion.cmake" DESTINATION "${package_folder}")
