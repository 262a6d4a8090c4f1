#include "runtime/sentence_encoder.h"

#include <algorithm>

#include "engine/word_encoder.h"
#include "runtime/failure.h"
#include "runtime/from_weights.h"
#include "runtime/unicode.h"
#include "runtime/wordpiece.h"
#include "style/sentences.h"
#include "style/words.h"

namespace zstgan::runtime {

#ifdef ZSTGAN_SENTENCES

namespace {

styles::Encode open_pretrained(const Folder& folder, int threads) {
  if (!folder.files.contains("text/graph")) {
    fail(ZSTGAN_UNAVAILABLE, folder.path.string(),
         " has no sentence encoder. Run `zstgan-cli export` and use its folder.");
  }
  WordPiece read(folder.read("text/tokenizer"), folder.file("text/tokenizer").path.string());
  return [tokenizer = std::move(read),
          graph = open_token_graph(folder.read("text/graph"), threads)](const std::string& sentence) {
    const WordPiece::Tokens words = tokenizer.tokenize(sentence), tokens = tokenizer.framed(words);
    styles::check_sentence(!words.empty(), tokens.size());
    const Tensor states = graph(tokens);
    return styles::pool_tokens(states.values, states.shape.size() == 3 ? states.shape.back() : 0);
  };
}

}  // namespace

SentenceEncoder open_sentence_encoder(const Folder& folder, int threads) {
  const styles::Encode pretrained = open_pretrained(folder, threads);
  if (!folder.reads_words) return {pretrained, pretrained};
  const auto encoder = from_weights(
      folder, [](const auto& weights) { return std::make_shared<engine::WordEncoder>(weights); });
  const auto describe = [pretrained, encoder](const std::string& sentence) {
    pretrained(sentence);  // For its refusals.
    std::vector<float> vectors;
    for (const std::string& word : styles::split_words(fold(sentence))) {
      if (word != styles::kPause) std::ranges::copy(pretrained(word), std::back_inserter(vectors));
    }
    return encoder->run(vectors);
  };
  return {pretrained, describe};
}

#else

SentenceEncoder open_sentence_encoder(const Folder&, int) {
  fail(ZSTGAN_UNAVAILABLE,
       "A sentence needs a libzstgan that was built with ONNX Runtime and ICU. Build it with both, or load a "
       "file from `zstgan-cli style`.");
}

#endif

}  // namespace zstgan::runtime
