#include "base/standard/delimited.h"

#include <algorithm>
#include <array>
#include <optional>

namespace regatta {
namespace {

// Where the field ends, if it is a properly quoted one. Plain TSV has texts that merely start with a quote.
std::optional<std::size_t> QuotedEnd(std::string_view text, char separator) {
  if (!text.starts_with('"')) return std::nullopt;
  std::size_t quote = text.find('"', 1);
  while (quote != std::string_view::npos && text.substr(quote).starts_with("\"\""))
    quote = text.find('"', quote + 2);
  if (quote == std::string_view::npos ||
      (separator == '\t' && text.substr(0, quote).find('\t') != std::string_view::npos))
    return std::nullopt;
  const std::size_t end = std::min(text.find_first_not_of(' ', quote + 1), text.size());
  return end == text.size() || text[end] == separator || text[end] == '\n' ? std::optional(end)
                                                                           : std::nullopt;
}

std::string Unquote(std::string_view quoted) {
  std::string field;
  for (std::size_t i = 1; i + 1 < quoted.size(); i += quoted[i] == '"' ? 2 : 1) field += quoted[i];
  return std::string(Trim(field));
}

}  // namespace

std::vector<DelimitedRow> SplitRows(std::string_view text, char separator, std::size_t limit) {
  const std::array stops = {separator, '\n'};
  std::vector<DelimitedRow> rows;
  for (int line = 1; !text.empty() && rows.size() < limit;) {
    DelimitedRow row{.line = line};
    for (bool more = true; more;) {
      text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
      const std::optional<std::size_t> quoted = QuotedEnd(text, separator);
      const std::size_t end =
          quoted.value_or(std::min(text.find_first_of(stops.data(), 0, stops.size()), text.size()));
      const std::string_view field = Trim(text.substr(0, end));
      row.fields.push_back(quoted ? Unquote(field) : std::string(field));
      more = end < text.size() && text[end] == separator;
      line += static_cast<int>(std::ranges::count(text.substr(0, end + 1), '\n'));
      text.remove_prefix(std::min(end + 1, text.size()));
    }
    while (!row.fields.empty() && row.fields.back().empty()) row.fields.pop_back();
    if (!row.fields.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

std::string_view Trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\n") + 1);
}

}  // namespace regatta
