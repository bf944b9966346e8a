#include "loadgen/prompt_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <boost/json/parse.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/origin.h"
#include "core/formats/text/text_file.h"
#include "core/plan/serving.h"
#include "loadgen/json_fields.h"

namespace regatta::loadgen {
namespace {

// The first field with one of these names, in any letter case. Null if there is none.
const boost::json::value& FieldNamed(const boost::json::value& line,
                                     std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const auto& field : line.get_object()) {
      if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(field.key()), name)) return field.value();
    }
  }
  return Field({}, "");
}

std::optional<std::int64_t> OutputLength(const boost::json::value& line) {
  const boost::json::value& given =
      FieldNamed(line, {"max_tokens", "max_completion_tokens", "output_tokens"});
  if (given.is_null()) return std::nullopt;
  boost::system::error_code error;
  const auto tokens = given.to_number<std::int64_t>(error);
  if (error || tokens < 1 || tokens > kLongestOutput)
    throw Invalid("max_tokens takes a whole number from 1 up to {}, without quotes", kLongestOutput);
  return tokens;
}

Prompt ReadPromptLine(std::string_view text) {
  boost::system::error_code error;
  const boost::json::value whole = boost::json::parse(text, error);
  if (error || !whole.is_object())
    throw Invalid(
        R"(this line is not a whole JSON object; write each prompt on one line, as in {{"prompt": "…"}})");
  // A file for OpenAI's batch API has each request in a `body`.
  const boost::json::value& line = Field(whole, "body").is_object() ? Field(whole, "body") : whole;

  Prompt prompt{.output = OutputLength(line)};
  if (const boost::json::value& messages = FieldNamed(line, {"messages"}); !messages.is_null()) {
    const auto has_role = [](const boost::json::value& each) { return !TextOf(Field(each, "role")).empty(); };
    if (!messages.is_array() || messages.get_array().empty() ||
        !std::ranges::all_of(messages.get_array(), has_role))
      throw Invalid("`messages` takes a list in which each message has a `role`");
    prompt.messages = messages.get_array();
  } else {
    prompt.text = TextOf(FieldNamed(line, {"prompt", "text"}));
    if (prompt.text.empty()) throw Invalid("this line has no text under `prompt`, and no `messages`");
  }
  return prompt;
}

}  // namespace

std::vector<Prompt> ParsePromptFile(const std::string& name, std::string_view bytes) {
  if (bytes.size() > kLargestPromptFile)
    throw Invalid("{} has more than the {} MiB that a file of prompts may", name, kLargestPromptFile >> 20);
  const TextFile file = MakeTextFile(name, bytes);
  RequireUtf8(file, "JSONL");

  std::vector<Prompt> prompts;
  for (int number = 0; const std::string_view line : absl::StrSplit(file.text, '\n')) {
    ++number;
    if (!absl::StripAsciiWhitespace(line).empty())
      prompts.push_back(At(file.Place(number), [&] { return ReadPromptLine(line); }));
  }
  if (prompts.empty()) throw Invalid("{} has no prompts", name);
  return prompts;
}

}  // namespace regatta::loadgen
