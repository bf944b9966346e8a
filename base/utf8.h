#pragma once

#include <utf8_validity.h>

#include <string_view>

namespace regatta {

inline bool IsUtf8(std::string_view text) { return utf8_range::IsStructurallyValid(text); }

}  // namespace regatta
