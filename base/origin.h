#pragma once

#include <string_view>

#include "base/error.h"

namespace regatta {

// Runs the body. If there is an origin, such as `nightly.yaml:12`, an error's message begins with it.
template <typename Body>
auto At(std::string_view origin, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (origin.empty()) throw;
    throw Error(error.kind(), "{}: {}", origin, error.what());
  }
}

}  // namespace regatta
