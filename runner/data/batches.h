#pragma once

#include <ATen/core/Tensor.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "runner/parallel/group.h"

namespace regatta::runner {

// One rank's samples, on the device. The first axis of the first input counts its samples.
struct Batch {
  std::vector<at::Tensor> inputs;
  at::Tensor targets;
  std::optional<double> work;              // If its work is not its size.
  std::chrono::duration<double> waited{};  // For it to be read and decoded.
  std::optional<Share> share;              // Absent if it is the whole batch.

  std::int64_t size() const { return inputs.front().size(0); }
  std::int64_t whole() const { return share ? share->whole : size(); }
  double weight() const { return share ? share->weight : 1; }
};

// Goes through a data set again and again. The last batch of a pass may be short.
class Batches {
 public:
  virtual ~Batches() = default;

  virtual std::int64_t samples() const = 0;
  virtual std::int64_t per_pass() const = 0;
  virtual Batch Next() = 0;
  // Goes back to before the first pass. The same batches follow again.
  virtual void Rewind() = 0;
};

}  // namespace regatta::runner
