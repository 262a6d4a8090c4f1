#include "runtime/text_encoder.h"

#include "runtime/wordpiece.h"
#include "style/sentences.h"

namespace zstgan::runtime {

#ifdef ZSTGAN_SENTENCES

namespace {

class ExportedTextEncoder final : public TextEncoder {
 public:
  ExportedTextEncoder(const Folder& folder, int threads)
      : tokenizer_(folder.read("text/tokenizer"), folder.file("text/tokenizer").path.string()),
        graph_(open_token_graph(folder.read("text/graph"), threads)) {}

  void check(const std::string& sentence) override {
    const WordPiece::Tokens words = tokenizer_.tokenize(sentence);
    styles::check_sentence(!words.empty(), tokenizer_.framed(words).size());
  }

  std::vector<float> embed(const std::string& text) override {
    WordPiece::Tokens words = tokenizer_.tokenize(text);
    words.resize(std::min(words.size(), styles::kMostTokens - 2));
    const WordPiece::Tokens tokens = tokenizer_.framed(words), mask(tokens.size(), 1), types(tokens.size());
    const auto row = [](const WordPiece::Tokens& values) {
      return TensorView{{1, std::ssize(values)}, Element::kInt64, values.data()};
    };
    const TensorView states = graph_->run(
        {{"input_ids", row(tokens)}, {"attention_mask", row(mask)}, {"token_type_ids", row(types)}});
    return styles::pool_tokens(states.values<float>(), states.shape.size() == 3 ? states.shape.back() : 0);
  }

 private:
  WordPiece tokenizer_;
  std::unique_ptr<Graph> graph_;
};

}  // namespace

std::unique_ptr<TextEncoder> open_text_encoder(const Folder& folder, int threads) {
  if (!folder.files.contains("text/graph")) {
    fail(ZSTGAN_UNAVAILABLE, folder.path.string(),
         " has no sentence encoder. Run `zstgan-cli export` and use its folder.");
  }
  return std::make_unique<ExportedTextEncoder>(folder, threads);
}

#else

std::unique_ptr<TextEncoder> open_text_encoder(const Folder&, int) {
  fail(ZSTGAN_UNAVAILABLE,
       "A sentence needs a libzstgan that was built with ONNX Runtime and ICU. Build it with both, or load a "
       "file from `zstgan-cli style`.");
}

#endif

}  // namespace zstgan::runtime
