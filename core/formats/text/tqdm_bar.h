#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace regatta {

// One state of a tqdm bar, as in `850/850 [1:41:01<00:00,  4.69s/it]`.
struct TqdmBar {
  // The last on the line. Absent if it has none, or none with a rate yet.
  static std::optional<TqdmBar> Find(std::string_view line);

  std::int64_t done = 0;
  std::int64_t total = 0;
  double rate = 0;  // Items a second, whichever way round it was printed.
};

}  // namespace regatta
