#include "core/telemetry/curve.h"

namespace regatta {

void CurveBuilder::Add(float seconds, float value) {
  auto& times = *points_.mutable_seconds();
  auto& samples = *points_.mutable_samples();
  const std::int64_t earlier = added_++ % per_point_;
  if (earlier > 0) {
    float& mean = samples[samples.size() - 1];
    mean += (value - mean) / static_cast<float>(earlier + 1);
    return;
  }
  if (samples.size() == capacity_) {
    for (int i = 0; i < capacity_ / 2; ++i) {
      times[i] = times[2 * i];  // The mean of the two times could fall into a gap, such as a sleep.
      samples[i] = (samples[2 * i] + samples[(2 * i) + 1]) / 2;
    }
    times.Truncate(capacity_ / 2);
    samples.Truncate(capacity_ / 2);
    per_point_ *= 2;
  }
  times.Add(seconds);
  samples.Add(value);
}

}  // namespace regatta
