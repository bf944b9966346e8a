#include <algorithm>
#include <cctype>
#include <memory>
#include <span>
#include <unordered_map>
#include <utility>

#include "runner/files/file.h"
#include "runner/harness/failure.h"
#include "runner/text/tokenizer.h"
#include "runner/text/utf8.h"

// BERT's tokenizer (Devlin et al., 2018).
namespace regatta::runner {
namespace {

using Word = std::vector<std::string>;  // Its characters.

bool IsIdeograph(std::int32_t code) {
  constexpr std::array<std::pair<int, int>, 6> kBlocks = {{{0x3400, 0x4DBF},
                                                           {0x4E00, 0x9FFF},
                                                           {0xF900, 0xFAFF},
                                                           {0x20000, 0x2A6DF},
                                                           {0x2A700, 0x2CEAF},
                                                           {0x2F800, 0x2FA1F}}};
  return std::ranges::any_of(kBlocks,
                             [&](const auto& block) { return code >= block.first && code <= block.second; });
}

bool IsPunctuation(std::int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return code < 0x80 ? std::ispunct(code) != 0
                     : category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

bool IsInvisible(std::int32_t code) {
  return code == 0xFFFD || utf8proc_category(code) >= UTF8PROC_CATEGORY_CC;
}

class WordPieces {
 public:
  WordPieces(const std::filesystem::path& vocabulary, bool lower_case, bool strip_accents)
      : file_(vocabulary.string()), lower_case_(lower_case), strip_accents_(strip_accents) {
    std::istringstream lines(ReadText(vocabulary));
    std::int64_t id = 0;
    for (std::string piece; std::getline(lines, piece);) ids_[piece] = id++;
  }

  std::int64_t Marker(const std::string& name) const {
    if (!ids_.contains(name)) throw Failure(kBadInput, file_, " has no ", name);
    return ids_.at(name);
  }

  Tokens Encode(std::string_view text) const {
    Tokens tokens;
    Word word;
    const auto finish_word = [&] { Split(std::exchange(word, {}), tokens); };
    for (const std::int32_t code : Normalize(text)) {
      const bool alone = IsPunctuation(code) || IsIdeograph(code);
      if (alone || code == ' ') finish_word();
      if (code != ' ') word.push_back(ToUtf8(code));
      if (alone) finish_word();
    }
    finish_word();
    return tokens;
  }

 private:
  std::vector<std::int32_t> Normalize(std::string_view text) const {
    std::vector<std::int32_t> codes;
    while (!text.empty()) {
      std::array<std::int32_t, 8> parts = {TakeCode(text)};
      if (IsSpace(parts[0])) parts[0] = ' ';
      if (IsInvisible(parts[0])) continue;
      const auto count = strip_accents_ ? utf8proc_decompose_char(parts[0], parts.data(), parts.size(),
                                                                  UTF8PROC_DECOMPOSE, nullptr)
                                        : 1;
      for (const std::int32_t part : std::span(parts).first(count)) {
        if (!strip_accents_ || utf8proc_category(part) != UTF8PROC_CATEGORY_MN)
          codes.push_back(lower_case_ ? utf8proc_tolower(part) : part);
      }
    }
    return codes;
  }

  // Takes the longest known piece, again and again. A word with a stretch that none covers is unknown as a
  // whole.
  void Split(const Word& word, Tokens& tokens) const {
    constexpr std::size_t kLongestWord = 100;
    const std::size_t before = tokens.size();
    for (std::size_t start = 0; start < word.size();) {
      std::string piece = start > 0 ? "##" : "";
      std::size_t end = start;
      std::int64_t id = 0;
      for (std::size_t i = start; i < word.size() && word.size() <= kLongestWord; ++i) {
        if (const auto found = ids_.find(piece += word[i]); found != ids_.end()) {
          end = i + 1;
          id = found->second;
        }
      }
      if (end == start) {
        tokens.resize(before);
        tokens.push_back(Marker("[UNK]"));
        return;
      }
      tokens.push_back(id);
      start = end;
    }
  }

  std::string file_;
  bool lower_case_;
  bool strip_accents_;
  std::unordered_map<std::string, std::int64_t> ids_;
};

}  // namespace

Tokenizer WordPieceTokenizer(const std::filesystem::path& vocabulary, bool lower_case, bool strip_accents) {
  const auto pieces = std::make_shared<WordPieces>(vocabulary, lower_case, strip_accents);
  return {.encode = OneByOne([pieces](std::string_view text) { return pieces->Encode(text); }),
          .start = pieces->Marker("[CLS]"),
          .end = pieces->Marker("[SEP]"),
          .padding = pieces->Marker("[PAD]")};
}

}  // namespace regatta::runner
