#include "core/formats/text/json_items.h"

#include <re2/re2.h>

#include "base/error.h"
#include "base/origin.h"

namespace regatta {

using nlohmann::json;

void ForEachItem(const TextFile& file, const char* array,
                 const std::function<void(const json& document, const json& item)>& read) {
  constexpr int kDeepest = 32;
  RequireUtf8(file);
  // Google Benchmark writes these three, which JSON does not have.
  static const RE2 kNotFinite(R"((?m)(":\s*)(-?NaN|-?Infinity)(,?)$)");
  std::string text = file.text;
  RE2::GlobalReplace(&text, kNotFinite, R"(\1null\3)");
  std::string place = file.name;
  try {
    const json document = json::parse(text, [&](int depth, json::parse_event_t, const json&) {
      if (depth > kDeepest) throw Invalid("{} is nested more than {} deep", file.name, kDeepest);
      return true;
    });
    for (int number = 1; const json& item : document.at(array)) {
      place = fmt::format("{}: item {} of `{}`", file.name, number++, array);
      At(place, [&] { read(document, item); });
    }
  } catch (const json::exception& error) {
    const std::string_view cause = error.what();
    throw Invalid("{}: {}", place, cause.substr(cause.find(' ') + 1));  // Without the library's code.
  }
}

double PositiveNumber(const json& item, const char* key) {
  const json& value = item.at(key);
  if (!value.is_number() || value <= 0) throw Invalid("{} cannot be {}", key, value.dump());
  return value.get<double>();
}

}  // namespace regatta
