#pragma once

#include <string>

namespace regatta {

// These run `regatta-server backup` and `regatta-server restore`, and throw with what those said.
void BackUpDatabase(const std::string& database_url, const std::string& file);
void RestoreDatabase(const std::string& database_url, const std::string& file, bool overwrite);

}  // namespace regatta
