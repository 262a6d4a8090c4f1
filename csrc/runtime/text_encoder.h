// libzstgan's sentence encoder: the graph and the tokenizer that an export carries.
#pragma once

#include "runtime/folder.h"
#include "runtime/style_maker.h"

namespace zstgan::runtime {

// On the CPU, whatever the backend. Throws ZSTGAN_UNAVAILABLE in a build that lacks ONNX Runtime or ICU.
std::unique_ptr<TextEncoder> open_text_encoder(const Folder& folder, int threads);

// Only a build with ONNX Runtime has it.
std::unique_ptr<Graph> open_token_graph(const std::string& content, int threads);

}  // namespace zstgan::runtime
