#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <memory>
#include <unordered_map>

#include "runner/files/json_file.h"
#include "runner/text/tokenizer.h"
#include "runner/text/utf8.h"

// RoBERTa's tokenizer, which is GPT-2's (Radford et al., 2019): PCRE2 cuts the text into words, and each
// word's bytes are merged in pairs.
namespace regatta::runner {
namespace {

constexpr std::string_view kWord =
    R"('(?:s|t|re|ve|m|ll|d)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// The vocabulary spells each byte as a visible character: itself if it is one, and otherwise the next from
// U+0100.
std::array<std::string, 256> ByteSymbols() {
  std::array<std::string, 256> symbols;
  for (int byte = 0, next = 0x100; std::string& symbol : symbols) {
    const bool visible = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    symbol = ToUtf8(visible ? byte : next++);
    ++byte;
  }
  return symbols;
}

class BytePairs {
 public:
  BytePairs(const std::filesystem::path& vocabulary, const std::filesystem::path& merges)
      : file_(vocabulary.string()),
        ids_(ReadJson(vocabulary, [](const nlohmann::json& json) { return json.get<Ids>(); })) {
    std::istringstream lines(ReadText(merges));
    for (std::string pair; std::getline(lines, pair);) ranks_.emplace(pair, ranks_.size());
    int error = 0;
    PCRE2_SIZE offset = 0;
    word_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(kWord.data()), kWord.size(), PCRE2_UTF | PCRE2_UCP,
                              &error, &offset, nullptr));
  }

  std::int64_t Id(const std::string& symbol) const {
    if (!ids_.contains(symbol)) throw Failure(kBadInput, file_, " has no ", symbol);
    return ids_.at(symbol);
  }

  Tokens Encode(std::string_view text) const {
    const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    Tokens tokens;
    while (pcre2_match(word_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), 0,
                       PCRE2_NO_UTF_CHECK, match.get(), nullptr) > 0) {
      const std::size_t length = pcre2_get_ovector_pointer(match.get())[1];
      // Merging is quadratic, and no language has words of kilobytes.
      constexpr std::size_t kLongestWord = 1024;
      for (std::size_t at = 0; at < length; at += kLongestWord) {
        for (const std::string& symbol : Merge(text.substr(at, std::min(kLongestWord, length - at))))
          tokens.push_back(Id(symbol));
      }
      text.remove_prefix(length);
    }
    return tokens;
  }

 private:
  using Ids = std::unordered_map<std::string, std::int64_t>;

  // Joins the pair of neighbours that was learned first, until none was learned.
  std::vector<std::string> Merge(std::string_view word) const {
    std::vector<std::string> symbols;
    for (const unsigned char byte : word) symbols.push_back(byte_symbols_.at(byte));
    for (;;) {
      auto best = symbols.end();
      std::int64_t best_rank = INT64_MAX;
      for (auto left = symbols.begin(); left + 1 != symbols.end(); ++left) {
        const auto rank = ranks_.find(left[0] + " " + left[1]);
        if (rank != ranks_.end() && rank->second < best_rank) {
          best = left;
          best_rank = rank->second;
        }
      }
      if (best == symbols.end()) return symbols;
      best[0] += best[1];
      symbols.erase(best + 1);
    }
  }

  std::string file_;
  Ids ids_;
  Ids ranks_;
  std::array<std::string, 256> byte_symbols_ = ByteSymbols();
  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> word_{nullptr, pcre2_code_free};
};

}  // namespace

Tokenizer BytePairTokenizer(const std::filesystem::path& vocabulary, const std::filesystem::path& merges) {
  const auto pairs = std::make_shared<BytePairs>(vocabulary, merges);
  return {.encode = OneByOne([pairs](std::string_view text) { return pairs->Encode(text); }),
          .start = pairs->Id("<s>"),
          .end = pairs->Id("</s>"),
          .padding = pairs->Id("<pad>")};
}

}  // namespace regatta::runner
