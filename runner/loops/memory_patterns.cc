#include "runner/loops/memory_patterns.h"

#include <algorithm>
#include <string_view>

#include "runner/devices/current_failure.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// An odd factor gives each piece a key of its own.
std::int32_t KeyOfPiece(std::int32_t key, std::size_t piece) {
  return key ^ static_cast<std::int32_t>(static_cast<std::uint32_t>(piece) * 0x9e3779b1U);
}

}  // namespace

MemoryPatterns::MemoryPatterns(const Device& device, double most_bytes) : device_(device) {
  const std::int64_t words = device.torch().is_cpu() ? 1 << 22 : 1 << 25;
  constexpr std::size_t kPiecesLeftForWork = 4;
  try {
    noise_ = at::randint(INT32_MIN, INT32_MAX, {words}, at::kInt).to(device.torch());
    while (bytes() + static_cast<double>(noise_.nbytes()) <= most_bytes)
      pieces_.push_back(at::empty_like(noise_));
  } catch (const std::exception&) {
    if (std::string_view(CurrentFailure().reason()) != kOutOfMemory) throw;
    pieces_.resize(pieces_.size() - std::min(pieces_.size(), kPiecesLeftForWork));
  }
}

double MemoryPatterns::bytes() const {
  return pieces_.empty() ? 0 : static_cast<double>(pieces_.size() * noise_.nbytes());
}

void MemoryPatterns::Write(std::int32_t key) {
  for (std::size_t i = 0; i < pieces_.size(); ++i)
    at::bitwise_xor_out(pieces_[i], noise_, KeyOfPiece(key, i));
  device_.Synchronize();
}

std::int64_t MemoryPatterns::CountErrors(std::int32_t key) {
  std::int64_t errors = 0;
  for (std::size_t i = 0; i < pieces_.size(); ++i)
    errors += pieces_[i].bitwise_xor_(noise_).ne(KeyOfPiece(key, i)).count_nonzero().item<std::int64_t>();
  return errors;
}

}  // namespace regatta::runner
