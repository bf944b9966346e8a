#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace regatta {

// The fields of an address or of a posted form. A field without a value counts as absent.
class Query {
 public:
  Query() = default;
  // Reads `a=1&b=two+words`. Throws unless every field is UTF-8 without control characters.
  explicit Query(std::string_view encoded);

  // The first value. Empty if there is none.
  std::string Get(std::string_view name) const;
  std::vector<std::string> GetAll(std::string_view name) const;

  Query& Add(std::string name, std::string value);

  // The path with these fields after it.
  std::string AppendTo(std::string_view path) const;

 private:
  std::vector<std::pair<std::string, std::string>> fields_;
};

}  // namespace regatta
