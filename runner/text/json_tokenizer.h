#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace regatta::runner {

using Tokens = std::vector<std::int64_t>;

// A tokenizer.json, which Hugging Face's own library reads in the runtime's Python. Each call starts that
// Python, so it should have all the texts. Without Python or the library, it is `unsupported`.
class JsonTokenizer {
 public:
  explicit JsonTokenizer(std::filesystem::path file);

  // Without markers. Text that spells a marker stays text.
  std::vector<Tokens> Encode(const std::vector<std::string>& texts) const;

  // The markers that the model expects around a text.
  const Tokens& before() const { return before_; }
  const Tokens& after() const { return after_; }
  std::int64_t padding() const { return padding_; }

 private:
  std::filesystem::path file_;
  Tokens before_;
  Tokens after_;
  std::int64_t padding_ = 0;
};

}  // namespace regatta::runner
