#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace regatta {

// Replaces secrets with `***` in a stream that arrives in pieces. It knows each value as it is, as JSON would
// quote it, and line by line. It cannot see through any other encoding.
class SecretMask {
 public:
  // The values, by name.
  explicit SecretMask(const std::map<std::string, std::string>& secrets);

  // The masked text so far. An end that may be the start of a secret is held back for the next call.
  std::string Add(std::string_view piece);

  // What was held back, at the end of the stream.
  std::string Finish();

  bool IsIn(std::string_view text) const;

 private:
  std::string Release(bool is_end);

  std::vector<std::string> texts_;
  std::string held_;
  std::size_t covered_ = 0;  // How much of `held_` belongs to a secret whose mask has been given out.
};

}  // namespace regatta
