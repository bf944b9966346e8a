#include "runner/nn/safetensors.h"

#include <ATen/ATen.h>
#include <nlohmann/json.hpp>
#include <sys/mman.h>

#include <cstring>

#include "runner/harness/failure.h"

namespace regatta::runner {

// The file is the length of a JSON header, the header, and the tensors' bytes.
std::map<std::string, at::Tensor> ReadSafetensors(const std::filesystem::path& file) {
  const std::map<std::string, at::ScalarType> types = {{"F64", at::kDouble},
                                                       {"F32", at::kFloat},
                                                       {"F16", at::kHalf},
                                                       {"BF16", at::kBFloat16},
                                                       {"I64", at::kLong}};
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(file));
  std::int64_t header_size = 0;
  constexpr std::int64_t kPrefix = sizeof header_size;
  if (size < kPrefix) throw Failure(kBadInput, file.string(), " is not a safetensors file");
  const at::Tensor mapped = at::from_file(file.string(), /*shared=*/false, size, at::kByte);
  char* bytes = static_cast<char*>(mapped.data_ptr());
  std::memcpy(&header_size, bytes, kPrefix);
  if (header_size <= 0 || header_size > size - kPrefix)
    throw Failure(kBadInput, file.string(), " is not a safetensors file");
  char* data = bytes + kPrefix + header_size;

  std::map<std::string, at::Tensor> tensors;
  try {
    const auto header = nlohmann::json::parse(bytes + kPrefix, data);
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__" || !types.contains(entry.at("dtype"))) continue;
      const at::ScalarType type = types.at(entry.at("dtype"));
      const auto shape = entry.at("shape").get<std::vector<std::int64_t>>();
      const auto start = entry.at("data_offsets").at(0).get<std::int64_t>();
      auto length = static_cast<double>(at::elementSize(type));
      for (const std::int64_t extent : shape) length *= static_cast<double>(extent);
      if (start < 0 || static_cast<double>(start) + length > static_cast<double>(bytes + size - data)) {
        throw Failure(kBadInput, file.string(), " is truncated: ", name, " lies beyond its end");
      }
      tensors[name] =
          at::for_blob(data + start, shape)
              .context(new at::Tensor(mapped), [](void* whole) { delete static_cast<at::Tensor*>(whole); })
              .options(at::dtype(type))
              .make_tensor();
    }
  } catch (const nlohmann::json::exception& error) {
    throw Failure(kBadInput, file.string(), " has a damaged header: ", error.what());
  }
  return tensors;
}

at::Tensor CopyOutOfFile(const at::Tensor& mapped) {
  at::Tensor copy = mapped.clone();
  // Reading one page may have mapped as much as a huge page around it.
  constexpr std::int64_t kMappedAround = 2 << 20;
  const at::Tensor& whole = *static_cast<at::Tensor*>(mapped.storage().data_ptr().get_context());
  char* const base = static_cast<char*>(whole.data_ptr());
  const std::int64_t offset = static_cast<char*>(mapped.data_ptr()) - base;
  const std::int64_t first = std::max<std::int64_t>((offset / kMappedAround) - 1, 0) * kMappedAround;
  const std::int64_t end =
      std::min(offset + static_cast<std::int64_t>(mapped.nbytes()) + kMappedAround, whole.numel());
  madvise(base + first, end - first, MADV_DONTNEED);
  return copy;
}

}  // namespace regatta::runner
