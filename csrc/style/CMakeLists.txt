# The rules about styles and targets that Python and libzstgan share. They need only the standard library.
add_library(zstgan_style STATIC blend.cpp colours.cpp edit.cpp lexicon.cpp names.cpp parts.cpp reader.cpp
  sentences.cpp style_file.cpp vocabulary.cpp words.cpp)
add_library(zstgan::style ALIAS zstgan_style)
target_include_directories(zstgan_style PUBLIC "${PROJECT_SOURCE_DIR}/csrc")
