// The runner's data and weights.

#include <ATen/ATen.h>

#include <algorithm>

#include "runner/data/input_spec.h"
#include "runner/datasets/exif.h"
#include "runner/datasets/idx.h"
#include "runner/datasets/labelled_text.h"
#include "runner/datasets/yolo_folder.h"
#include "runner/models/decoder_config.h"
#include "runner/nn/safetensors.h"
#include "runner/text/tokenizer.h"
#include "tests/fuzz/targets.h"
#include "tests/support/scratch.h"

namespace regatta::fuzz {
namespace {

void Inputs(const std::string& text) {
  constexpr int kMostDigits = 8;  // More would only test the allocator.
  if (std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; }) <= kMostDigits)
    runner::RandomInputs(text);
}

void Safetensors(const std::string& bytes) {
  for (const auto& [name, tensor] : runner::ReadSafetensors(AsFile(bytes))) tensor.clone();
}

void Vocabulary(const std::string& text) {
  runner::WordPieceTokenizer(AsFile(text), /*lower_case=*/true, /*strip_accents=*/true)
      .encode({"Größe, abs"});
}

void Merges(const std::string& text) {
  static const Scratch kModel;
  static const auto kVocabulary =
      kModel.Write("vocab.json", R"({"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "a": 4, "b": 5, "ab": 6})");
  runner::BytePairTokenizer(kVocabulary, AsFile(text)).encode({"abab ba"});
}

}  // namespace

Targets RunnerTargets() {
  return {
      {"decoder-config",
       [](const std::string& text) { runner::DecoderConfig::Read(AsFile(text)).Parameters(); }},
      {"exif", [](const std::string& bytes) { runner::TurnUpright(runner::Image(3, 2), bytes); }},
      {"idx", [](const std::string& bytes) { runner::ReadIdx(AsFile(bytes)); }},
      {"inputs", Inputs},
      {"labelled-text", [](const std::string& text) { runner::ReadLabelledText(AsFile(text)); }},
      {"merges", Merges},
      {"safetensors", Safetensors},
      {"vocabulary", Vocabulary},
      {"yolo-labels", [](const std::string& text) { runner::ReadYoloLabels(AsFile(text), 80); }},
  };
}

}  // namespace regatta::fuzz
