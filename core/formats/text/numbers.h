#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace regatta {

// Numbers as spreadsheets write them: 1180.5, 1,180.5, 1.180,5, 1 180,5 or 1'180.5.

enum class DecimalMark : std::uint8_t { kUnknown, kPoint, kComma };

// The decimal mark that this number must be using. kUnknown if it could be either, as in `1,180`, or the text
// is no number.
DecimalMark MarkShownBy(std::string_view text);

// The same number as a program writes it, digit for digit. Absent if it is no number. Throws if it has two
// readings, such as `1,180`, and the mark is unknown.
std::optional<std::string> PlainNumber(std::string_view text, DecimalMark mark);

// Throws unless it is a finite number.
double ParseNumber(std::string_view text, DecimalMark mark);

// Without a `$` or `USD`, and without a `/h`.
std::string_view StripDollars(std::string_view text);

// A number that was typed on the command line or into a form.
double ParseTypedNumber(std::string_view text);

}  // namespace regatta
