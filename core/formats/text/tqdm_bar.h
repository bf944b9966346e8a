#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace regatta {

// One state of a progress bar: tqdm's, as in `850/850 [1:41:01<00:00,  4.69s/it]`, or the one that
// Ultralytics draws in its place, as in `240/240 3.2it/s 1:15`.
struct TqdmBar {
  // The last on the line. Absent if it has none, or none with a rate yet.
  static std::optional<TqdmBar> Find(std::string_view line);

  std::int64_t done = 0;
  std::int64_t total = 0;
  double rate = 0;     // Items a second, whichever way round it was printed.
  std::string unit;    // Of the rate, such as `it/s`.
  double elapsed = 0;  // In seconds, cut or rounded to a whole one from a minute on.
};

}  // namespace regatta
