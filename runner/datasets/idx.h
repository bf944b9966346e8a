#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace regatta::runner {

// An array of bytes in MNIST's IDX format.
struct IdxFile {
  std::filesystem::path path;
  std::vector<std::int64_t> shape;
  std::vector<std::uint8_t> bytes;
  std::uint32_t crc32 = 0;  // Of the bytes, so the same whether or not the file was gzipped.
};

// Reads a plain or gzipped file. A fault is `bad-input`, with the file's name and the cause.
IdxFile ReadIdx(const std::filesystem::path& path);

// Finds a file such as `train-images-idx3-ubyte`, with or without `.gz`, in any letter case and with dots or
// underscores for dashes. It may be up to two folders down, where torchvision and Kaggle put it.
std::filesystem::path FindIdx(const std::filesystem::path& folder, const std::string& name);

}  // namespace regatta::runner
