#include "present/html/query.h"

#include <absl/strings/ascii.h>
#include <boost/url/encode.hpp>
#include <boost/url/params_view.hpp>
#include <boost/url/parse_query.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/error.h"
#include "base/printable.h"

namespace regatta {

Query::Query(std::string_view encoded) {
  namespace urls = boost::urls;
  // Browsers leave a few characters, such as `|`, as they were typed.
  const std::string escaped =
      urls::encode(encoded, urls::unreserved_chars + urls::grammar::lut_chars("%&=+"));
  const auto parsed = urls::parse_query(escaped);
  if (!parsed) throw Invalid("the address has a % without two hexadecimal digits after it");
  for (const urls::param& field : urls::params_view(parsed->buffer(), {/*space_as_plus_=*/true})) {
    if (Printable(field.value, "\t\r\n") != field.value)
      throw Invalid("the field '{}' is not plain text in UTF-8", Printable(field.key));
    Add(field.key, std::string(absl::StripAsciiWhitespace(field.value)));
  }
}

std::string Query::Get(std::string_view name) const {
  const std::vector<std::string> values = GetAll(name);
  return values.empty() ? "" : values[0];
}

std::vector<std::string> Query::GetAll(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : fields_) {
    if (key == name) values.push_back(value);
  }
  return values;
}

Query& Query::Add(std::string name, std::string value) {
  if (!value.empty()) fields_.emplace_back(std::move(name), std::move(value));
  return *this;
}

std::string Query::AppendTo(std::string_view path) const {
  std::string address(path);
  for (const auto& [name, value] : fields_) {
    address += (address.size() == path.size() ? "?" : "&") + name + "=";
    address += boost::urls::encode(value, boost::urls::unreserved_chars, {/*space_as_plus_=*/true});
  }
  return address;
}

}  // namespace regatta
