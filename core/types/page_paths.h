#pragma once

#include <cstdint>
#include <string>

// The addresses of the server's pages that messages link to. People keep them, so they never change.
namespace regatta {

inline std::string JobPage(std::int64_t job) { return "/jobs/" + std::to_string(job); }
inline std::string FindingPage(std::int64_t finding) { return "/findings/" + std::to_string(finding); }

}  // namespace regatta
