#pragma once

#include <string>
#include <vector>

#include "regatta/v1/advice.pb.h"

namespace regatta {

// What a user typed after `regatta advise`, or into the page's form. Empty means not given.
struct AdviceText {
  std::string demand;
  std::vector<std::string> limits;
  std::string deadline;
  std::string months;
  std::string max_utilisation;
  bool prorate = false;
  std::vector<std::string> across;
  std::vector<std::string> plans;
  std::string baseline;
  std::vector<std::string> weights;  // WORKLOAD=NUMBER.
};

v1::AdviceOptions ParseAdviceOptions(const AdviceText& typed);

}  // namespace regatta
