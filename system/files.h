#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "system/descriptor.h"

namespace regatta {

// "cannot open /x: Permission denied", from errno.
Error SystemError(std::string_view what);

// Opens with O_CLOEXEC. A file that it creates is the owner's alone.
Descriptor Open(const std::filesystem::path& path, int flags);

struct Pipe {
  Descriptor read;
  Descriptor write;
};
Pipe MakePipe();

// At most `limit` bytes from `offset` on. Absent if the file cannot be read, and then errno says why.
std::optional<std::string> ReadFile(const std::filesystem::path& path, std::size_t limit = SIZE_MAX,
                                    std::int64_t offset = 0);

// Reads until the end of the file, or until it has `limit` bytes.
std::string ReadUpTo(const Descriptor& file, std::size_t limit);

void WriteAll(const Descriptor& file, std::string_view data);

// After a crash or a power cut the file holds either what it did before, or all of `data`.
void ReplaceFile(const std::filesystem::path& path, std::string_view data);

}  // namespace regatta
