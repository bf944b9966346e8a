#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace regatta {

// The end of a message about a word that is not one of `known`: "did you mean 'gemm'?" when one is near, and
// otherwise "choose from: …".
std::string Suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace regatta
