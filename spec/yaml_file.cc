#include "spec/yaml_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "base/error.h"
#include "base/utf8.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

const char* Hint(const std::string& text) {
  if (absl::StrContains(text, "\n\t")) return "; indent with spaces, not tabs";
  if (absl::StrContains(text, "\u00a0")) return "; replace its no-break spaces with plain ones";
  if (text.starts_with("```")) return "; take out the lines of backticks";
  return absl::StrContains(text, ": *") || absl::StrContains(text, ": @")
             ? "; put quotes around a value that starts with * or @"
             : "";
}

// At a stray comma, yaml-cpp 0.8 finds one empty document after another for ever.
class StallGuard final : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "unexpected character");
  }
  // NOLINTBEGIN(readability-named-parameter)
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
  // NOLINTEND(readability-named-parameter)

  int start_ = -1;
};

std::vector<YAML::Node> LoadDocuments(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (StallGuard guard; parser.HandleNextDocument(guard);) {
  }
  return YAML::LoadAll(text);
}

}  // namespace

YamlFile::YamlFile(const std::string& text, std::string file, std::string kind)
    : file_(std::move(file)), kind_(std::move(kind)) {
  std::vector<YAML::Node> documents;
  try {
    documents = LoadDocuments(absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}}));
  } catch (const YAML::DeepRecursion& error) {
    throw Invalid("{}:{}: the {} is nested more than {} deep", file_, error.mark.line + 1, kind_,
                  error.depth() - 1);
  } catch (const YAML::Exception& error) {
    throw Invalid("{}:{}: not valid YAML: {}{}", file_, error.mark.line + 1, error.msg, Hint(text));
  }
  const auto has_content = [](const YAML::Node& document) { return !document.IsNull(); };
  const auto first = std::ranges::find_if(documents, has_content);
  if (first == documents.end()) throw Invalid("{}:1: the {} is empty", file_, kind_);
  if (const auto second = std::find_if(first + 1, documents.end(), has_content); second != documents.end()) {
    throw Invalid("{}:{}: a second document starts here, and a file holds one {}", file_,
                  second->Mark().line + 1, kind_);
  }
  root_ = *first;
}

std::vector<YamlFile::Field> YamlFile::Fields(const YAML::Node& node, std::string_view expected) {
  if (!node.IsMap()) throw Invalid("{}: expected {}", Origin(node), expected);
  std::vector<Field> fields;
  std::set<std::string> seen;
  for (const auto& entry : node) {
    const std::string origin = Origin(entry.first);
    const std::string spelt = Text({"a key", entry.first, origin});
    const std::string key = absl::AsciiStrToLower(spelt);
    if (!seen.insert(key).second) throw Invalid("{}: '{}' is given twice", origin, key);
    fields.push_back({key, entry.second, origin, spelt});
  }
  return fields;
}

std::string YamlFile::Text(const Field& field) {
  if (!field.value.IsScalar()) throw Invalid("{}: {} needs a single value", field.origin, field.key);
  if (!IsUtf8(field.value.Scalar()))
    throw Invalid("{}: this is not UTF-8; save the file as UTF-8", field.origin);
  // Aliases let a small file stand for an enormous one.
  bytes_read_ += field.value.Scalar().size() + 1;
  if (bytes_read_ > limits::kSuiteBytes) {
    throw Invalid("{}: with its aliases spelt out, the {} has more than {} bytes", field.origin, kind_,
                  limits::kSuiteBytes);
  }
  return std::string(absl::StripAsciiWhitespace(field.value.Scalar()));
}

std::string YamlFile::Origin(const YAML::Node& node) const {
  return fmt::format("{}:{}", file_, std::max(node.Mark().line, 0) + 1);
}

}  // namespace regatta
