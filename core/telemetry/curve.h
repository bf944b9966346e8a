#pragma once

#include <cstdint>

#include "regatta/v1/telemetry.pb.h"

namespace regatta {

// The samples of one device and quantity during a run. The API calls this a series, but everywhere else a
// series is the history of one metric across runs.
using TelemetryCurve = v1::Telemetry::Series;

// Collects samples in bounded memory. When it is full, neighbours are averaged in pairs.
class CurveBuilder {
 public:
  // The capacity must be even.
  explicit CurveBuilder(int capacity) : capacity_(capacity) {}

  void Add(float seconds, float value);

  // Only its times and samples are set.
  const TelemetryCurve& points() const { return points_; }

  // How many samples have no point of their own.
  std::int64_t pooled() const { return added_ - points_.samples_size(); }

 private:
  int capacity_;
  std::int64_t added_ = 0;
  std::int64_t per_point_ = 1;
  TelemetryCurve points_;
};

}  // namespace regatta
