find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(zstgan_engine STATIC arrays.cpp attribute_encoder.cpp engine.cpp network.cpp onnx.cpp operators.cpp
  program.cpp weights.cpp word_encoder.cpp)
add_library(zstgan::engine ALIAS zstgan_engine)
target_link_libraries(zstgan_engine PUBLIC zstgan::ops PRIVATE OpenMP::OpenMP_CXX)
