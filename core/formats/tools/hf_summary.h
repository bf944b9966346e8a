#pragma once

#include <optional>
#include <string>

#include "core/formats/text/logged_values.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// What Hugging Face's Trainer logged in one call of `train`.
//
// Its summary divides the whole plan by the time of this call, and its loss by all the steps since the very
// first. That is wrong when training stopped early or was resumed, so both are corrected by the steps that
// ran.
struct TrainerRun {
  // Takes one entry of a logged dictionary. `part` lies within `line`.
  void Take(const std::string& key, std::string_view line, std::string_view part);

  bool has_summary() const { return summary.Get("train_runtime").has_value(); }

  // The number of steps that the summary was worked out from. Absent if it does not tell.
  std::optional<double> PlannedSteps() const;

  void Report(v1::Result& result) const;

  LoggedValues scores;   // Under Regatta's names.
  LoggedValues summary;  // Under the Trainer's.

  struct Steps {
    double first = 0;  // How many a checkpoint had taken before this call.
    double last = 0;
    double planned = 0;
  };
  std::optional<Steps> steps;  // Absent if nothing shows them.
  bool start_is_known = false;

 private:
  bool LooksResumed() const;

  double loss_sum_ = 0;
  int losses_ = 0;
};

}  // namespace regatta
