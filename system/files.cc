#include "system/files.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace regatta {
namespace {

void Sync(const Descriptor& file, const std::filesystem::path& path) {
  if (fsync(file.get()) != 0) throw SystemError("write " + path.string());
}

// Absent on an error, and then errno says why.
std::optional<std::string> TryToRead(const Descriptor& file, std::size_t limit) {
  std::string text;
  std::array<char, 16384> buffer{};
  while (text.size() < limit) {
    const ssize_t size = read(file.get(), buffer.data(), std::min(buffer.size(), limit - text.size()));
    if (size == 0) break;
    if (size < 0 && errno != EINTR) return std::nullopt;
    if (size > 0) text.append(buffer.data(), size);
  }
  return text;
}

}  // namespace

Error SystemError(std::string_view what) {
  return Failed("cannot {}: {}", what, std::generic_category().message(errno));
}

Descriptor Open(const std::filesystem::path& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (file.get() < 0) throw SystemError("open " + path.string());
  return file;
}

Pipe MakePipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw SystemError("make a pipe");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {.read = Descriptor(ends[0]), .write = Descriptor(ends[1])};
}

std::optional<std::string> ReadFile(const std::filesystem::path& path, std::size_t limit,
                                    std::int64_t offset) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0 || (offset > 0 && lseek(file.get(), offset, SEEK_SET) < 0)) return std::nullopt;
  return TryToRead(file, limit);
}

std::string ReadUpTo(const Descriptor& file, std::size_t limit) {
  std::optional<std::string> text = TryToRead(file, limit);
  if (!text) throw SystemError("read");
  return std::move(*text);
}

void WriteAll(const Descriptor& file, std::string_view data) {
  while (!data.empty()) {
    const ssize_t size = write(file.get(), data.data(), data.size());
    if (size < 0 && errno != EINTR) throw SystemError("write");
    if (size > 0) data.remove_prefix(size);
  }
}

void ReplaceFile(const std::filesystem::path& path, std::string_view data) {
  const std::filesystem::path draft = path.string() + ".new";
  const Descriptor file = Open(draft, O_WRONLY | O_CREAT | O_TRUNC);
  WriteAll(file, data);
  Sync(file, path);
  if (rename(draft.c_str(), path.c_str()) != 0) throw SystemError("replace " + path.string());
  Sync(Open(path.parent_path(), O_RDONLY), path);
}

}  // namespace regatta
