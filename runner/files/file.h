#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Reading users' files. A fault is `bad-input`, with the file's name and the cause.
namespace regatta::runner {

std::string ReadBytes(const std::filesystem::path& file);

// UTF-8, without a byte-order mark, and with "\n" for every kind of line ending.
std::string ReadText(const std::filesystem::path& file);

// What a folder holds, by name, without hidden entries such as `.DS_Store` and `__MACOSX`.
std::vector<std::filesystem::path> ListFolder(const std::filesystem::path& folder);

// The first of these folders within `parent` that exists, in any letter case. Empty if none does.
std::filesystem::path FindFolder(const std::filesystem::path& parent, const std::vector<std::string>& names);

std::string Lower(std::string text);

// "crc32 1a2b3c4d", to tell one data set from another.
std::string Fingerprint(std::string_view bytes);

// The folder that holds a data set, beneath any lone folders that an archive wrapped it in.
std::filesystem::path Unwrap(std::filesystem::path folder);

enum class DataSplit : std::uint8_t { kNone, kTraining, kValidation, kTest };

// Which part of a data set a folder or a file is, by its name.
DataSplit SplitOf(const std::filesystem::path& entry);

// Of several, the one with the shortest name. Empty if there is none.
std::filesystem::path FindSplitFolder(const std::filesystem::path& parent, DataSplit split);

}  // namespace regatta::runner
