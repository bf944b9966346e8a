#pragma once

#include <boost/json/array.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace regatta::loadgen {

// What one request asks.
struct Prompt {
  std::string text;
  boost::json::array messages;         // A chat, in place of the text.
  std::optional<std::int64_t> tokens;  // The length that a made-up prompt is meant to have.
  std::optional<std::int64_t> output;  // Tokens to generate. Every prompt that is sent has it.
};

}  // namespace regatta::loadgen
