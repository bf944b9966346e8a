#include "loadgen/prompt_source.h"

#include <absl/strings/str_split.h>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <cmath>

#include "loadgen/prompt_file.h"
#include "system/files.h"

namespace regatta::loadgen {
namespace {

// Each is so common that nearly every tokenizer has one token for it.
constexpr std::string_view kCommonWords =
    "able about above across act add after again age air all also always among and animal answer area around "
    "art ask away back bad bank base become bed before begin behind best better between big black blue board "
    "boat body book both box boy bring build business call car care carry case cause center change child "
    "city "
    "class clear close cold come common company could country course cover cut dark day deep develop door "
    "down "
    "draw dream drive during each early earth east easy eat end energy enough even event ever every example "
    "eye "
    "face fact fall family far farm fast father feel few field find fire first fish floor fly follow food "
    "foot "
    "force form free friend front full game girl give glass gold good great green ground group grow half "
    "hand "
    "hard head hear heart heavy help high history hold home hope horse hot hour house idea island job keep "
    "kind "
    "king know land large last late law lead learn leave left letter life light line list little live long "
    "look "
    "love low machine make many map market matter mind money month moon morning mother move music name near "
    "need "
    "never new next night north note number often old open order page paper part party pass people picture "
    "place "
    "plan plant play point power problem question quick rain read real red rest right river road rock room "
    "round "
    "run school sea short show side simple small song sound south space stand star start state stone story "
    "street "
    "strong study summer sun table talk town tree turn voice walk wall warm water week west white wind "
    "window wood "
    "word work world write year young";

constexpr std::size_t kBytesPerToken = 5;  // Of English text, roughly.

// With a space before each.
std::string RandomWords(std::int64_t count, std::mt19937_64& random) {
  static const std::vector<std::string_view> kWords = absl::StrSplit(kCommonWords, ' ');
  std::string text;
  for (std::int64_t i = 0; i < count; ++i) (text += ' ') += kWords[random() % kWords.size()];
  return text;
}

}  // namespace

PromptSource::PromptSource(const Options& options)
    : options_(options),
      seed_(options.seed.value_or(std::random_device()())),
      words_(seed_),
      lengths_(options.seed.value_or(0)),
      usual_length_((options.prompt.least + options.prompt.most) / 2) {
  // The runs of a sweep share a seed and may share a server, which must not have seen their prompts before.
  std::seed_seq point(options.point.begin(), options.point.end());
  words_.seed(seed_ ^ std::mt19937_64(point)());
  if (options.data.empty()) return;

  const std::optional<std::string> bytes = ReadFile(options.data, kLargestPromptFile + 1);
  if (!bytes) throw Invalid("{}", SystemError("read " + options.data + " in the upload").what());
  file_ = ParsePromptFile(options.data, *bytes);
  std::size_t total = 0;
  for (const Prompt& each : file_) total += each.text.size() + boost::json::serialize(each.messages).size();
  usual_length_ = static_cast<std::int64_t>(total / file_.size() / kBytesPerToken);
}

Prompt PromptSource::Next() {
  const std::int64_t output = DrawLength(options_.output);
  if (file_.empty()) return MakeUp(DrawLength(options_.prompt), output);
  Prompt prompt = file_[served_++ % file_.size()];
  prompt.output = prompt.output.value_or(output);
  return prompt;
}

Prompt PromptSource::ForWarmUp() {
  const std::int64_t output = (options_.output.least + options_.output.most) / 2;
  return MakeUp(usual_length_, file_.empty() ? output : file_[0].output.value_or(output));
}

Prompt PromptSource::OfWords(std::int64_t words, std::int64_t output) {
  return {.text = RandomWords(words, words_).substr(1), .output = output};
}

Prompt PromptSource::MakeUp(std::int64_t tokens, std::int64_t output) {
  const std::int64_t shared = WordsFor(static_cast<double>(options_.shared_prefix));
  if (prefix_.empty()) prefix_ = RandomWords(shared, words_);
  const std::int64_t own = WordsFor(static_cast<double>(tokens) - scale_.overhead) - shared;
  return {.text = (prefix_ + RandomWords(std::max<std::int64_t>(own, 1), words_)).substr(1),
          .tokens = tokens,
          .output = output};
}

std::int64_t PromptSource::WordsFor(double tokens) const { return std::llround(tokens / scale_.per_word); }

std::int64_t PromptSource::DrawLength(const LengthRange& range) {
  return range.least + static_cast<std::int64_t>(lengths_() % (range.most - range.least + 1));
}

}  // namespace regatta::loadgen
