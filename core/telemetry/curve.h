#pragma once

#include <cstdint>

#include "regatta/v1/telemetry.pb.h"

namespace regatta {

// Samples over time, in bounded memory. When it is full, neighbours are averaged in pairs.
class Curve {
 public:
  // The capacity must be even.
  explicit Curve(int capacity) : capacity_(capacity) {}

  void Add(float seconds, float value);

  // Only its times and samples are set.
  const v1::Telemetry::Series& series() const { return series_; }

  // How many samples have no point of their own.
  std::int64_t pooled() const { return added_ - series_.samples_size(); }

 private:
  int capacity_;
  std::int64_t added_ = 0;
  std::int64_t per_point_ = 1;
  v1::Telemetry::Series series_;
};

}  // namespace regatta
