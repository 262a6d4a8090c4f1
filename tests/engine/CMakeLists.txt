find_package(nlohmann_json 3.10 REQUIRED)
add_executable(exercise exercise.cpp)
target_compile_options(exercise PRIVATE -O0)
target_link_libraries(exercise PRIVATE zstgan::engine nlohmann_json::nlohmann_json)
