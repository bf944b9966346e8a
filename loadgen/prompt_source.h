#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "loadgen/options.h"
#include "loadgen/prompt.h"

namespace regatta::loadgen {

// How a server counts the tokens of a made-up prompt.
struct TokenScale {
  double per_word = 1;
  double overhead = 0;  // Of its chat template and its start marker.
};

// Hands out a run's prompts: the lines of the user's file in turn, or random common words.
class PromptSource {
 public:
  // Reads the file, if the options name one.
  explicit PromptSource(const Options& options);

  void SetScale(TokenScale scale) { scale_ = scale; }
  const TokenScale& scale() const { return scale_; }

  // Each load gets the same lengths, in other words.
  void StartLoad() { lengths_.seed(options_.seed.value_or(0)); }

  Prompt Next();

  // A prompt of the usual size, which no measured prompt repeats.
  Prompt ForWarmUp();
  Prompt OfWords(std::int64_t words, std::int64_t output);

  std::uint64_t seed() const { return seed_; }
  const std::vector<Prompt>& file() const { return file_; }
  bool repeated_the_file() const { return served_ > file_.size(); }

 private:
  Prompt MakeUp(std::int64_t tokens, std::int64_t output);
  std::int64_t WordsFor(double tokens) const;
  std::int64_t DrawLength(const LengthRange& range);

  const Options& options_;
  std::uint64_t seed_;
  std::mt19937_64 words_;
  std::mt19937_64 lengths_;
  TokenScale scale_;
  std::string prefix_;
  std::vector<Prompt> file_;
  std::size_t served_ = 0;  // From the file.
  std::int64_t usual_length_ = 0;
};

}  // namespace regatta::loadgen
