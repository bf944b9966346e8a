#include "runner/devices/room.h"

#include <ATen/ATen.h>

#include <cmath>
#include <iomanip>

#include "runner/devices/current_failure.h"
#include "runner/devices/host_memory.h"

namespace regatta::runner {
namespace {

// Allocates up to `wanted` and frees it again, since few releases of PyTorch tell a device's free memory.
double AllocatableBytes(const Device& device, double wanted) {
  constexpr double kPiece = 0x1p30;
  std::vector<at::Tensor> pieces;
  double held = 0;
  try {
    while (held < wanted) {
      const auto size = static_cast<std::int64_t>(std::ceil(std::min(kPiece, wanted - held)));
      pieces.push_back(at::empty({size}, at::device(device.torch()).dtype(at::kByte)));
      held += static_cast<double>(size);
    }
  } catch (const std::exception&) {
    if (std::string_view(CurrentFailure().reason()) != kOutOfMemory) throw;
  }
  pieces.clear();
  device.ForgetPeak();
  return held;
}

}  // namespace

std::string Gibibytes(double bytes) {
  const double amount = bytes / 0x1p30;
  return Text(std::fixed, std::setprecision(amount < 10 ? 2 : 1), amount, " GiB");
}

void RequireRoom(const Device& device, const std::vector<MemoryNeed>& needs, const std::string& advice) {
  if (device.defers()) return;
  double total = 0;
  std::string parts;
  for (const auto& [purpose, bytes] : needs) {
    total += bytes;
    parts += Text(parts.empty() ? "" : ", ", purpose, " ", Gibibytes(bytes));
  }
  // A Mac's GPU shares the host's memory, and would swap before it refused any.
  double room = device.torch().is_cuda() ? total : HostMemoryLimit();
  if (!device.torch().is_cpu()) room = AllocatableBytes(device, std::min(total, room));
  if (room < total) {
    throw Failure(kTooLarge, "it needs ", Gibibytes(total), " (", parts, "), and this ", device.kind(),
                  " device has room for ", Gibibytes(room), "; ", advice);
  }
}

}  // namespace regatta::runner
