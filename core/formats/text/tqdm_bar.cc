#include "core/formats/text/tqdm_bar.h"

#include <re2/re2.h>

namespace regatta {

std::optional<TqdmBar> TqdmBar::Find(std::string_view line) {
  static const RE2 kBar(
      R"((?:^|[^\w.])(\d{1,15})/(\d{1,15}) \[[\d:]+<[\d:]+, +(\d{1,15}\.\d+) ?(s/\w+|[a-z]+/s)[\],])");
  std::optional<TqdmBar> last;
  TqdmBar bar;
  for (std::string_view unit; RE2::FindAndConsume(&line, kBar, &bar.done, &bar.total, &bar.rate, &unit);) {
    if (bar.rate <= 0 || bar.total == 0) continue;
    if (unit.starts_with("s/")) bar.rate = 1 / bar.rate;
    last = bar;
  }
  return last;
}

}  // namespace regatta
