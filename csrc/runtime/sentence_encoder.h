// Sentences to descriptions, with the encoders and the tokenizer that an export carries.
#pragma once

#include <functional>
#include <span>

#include "runtime/folder.h"
#include "style/lexicon.h"

namespace zstgan::runtime {

struct SentenceEncoder {
  styles::Encode pretrained;
  styles::Encode description;  // the same, or the word encoder over it
};

// On the CPU, whatever the backend. Throws ZSTGAN_UNAVAILABLE in a build that lacks ONNX Runtime or ICU.
SentenceEncoder open_sentence_encoder(const Folder& folder, int threads);

// From one sentence's tokens to their states, [1, tokens, width]. Only a build with ONNX Runtime has it.
using TokenGraph = std::function<Tensor(std::vector<std::int64_t>)>;
TokenGraph open_token_graph(const std::string& content, int threads);

}  // namespace zstgan::runtime
