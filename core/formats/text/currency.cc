#include "core/formats/text/currency.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <map>

#include "base/error.h"
#include "base/origin.h"
#include "core/formats/text/numbers.h"

namespace regatta {
namespace {

// As a regular expression.
std::string SignsOf(const std::string& code) {
  static const std::map<std::string, std::string> kSigns = {
      {"EUR", "€"}, {"GBP", "£"}, {"JPY", "¥|円"},          {"CNY", "¥|元|RMB"},
      {"INR", "₹"}, {"KRW", "₩"}, {"CAD", R"((?:CA?)?\$)"}, {"AUD", R"((?:AU?)?\$)"}};
  const auto found = kSigns.find(code);
  return found == kSigns.end() ? code : code + "|" + found->second;
}

}  // namespace

Currency::Currency(std::string_view code, std::string_view rate)
    : code_(code.empty() ? "USD" : absl::AsciiStrToUpper(code)) {
  if (!RE2::FullMatch(code_, "[A-Z]{3}"))
    throw Invalid("bad currency '{}'; give its three letters, as in EUR", code);
  if (is_usd() && !rate.empty()) throw Invalid("--rate goes with a --currency other than USD");
  if (is_usd()) return;
  if (rate.empty()) throw Invalid("prices are stored in USD, so give --rate: the USD for one {}", code_);
  rate_ = At("--rate", [&] { return ParseTypedNumber(rate); });
  if (rate_ <= 0) throw Invalid("--rate must be above zero");
}

std::string Currency::Strip(std::string_view text) const {
  if (is_usd()) return std::string(StripDollars(text));
  const RE2 price(
      fmt::format(R"((?i)(?:{0})?[\s\x{{a0}}]*(.*?)[\s\x{{a0}}]*(?:{0})?(?:\s*(?:/|per )\s*h(?:r|our)?)?)",
                  SignsOf(code_)));
  std::string amount(text);
  RE2::FullMatch(text, price, &amount);
  return amount;
}

double Currency::Parse(std::string_view text) const {
  const std::string amount = Strip(text);
  if (!PlainNumber(amount, DecimalMark::kPoint))
    throw Invalid("'{}' is not a price in {}{}", text, code_,
                  is_usd() ? "; for another currency, give --currency and --rate" : "");
  return ToUsd(ParseTypedNumber(amount));
}

std::string Currency::AddRateTo(std::string_view source) const {
  if (is_usd()) return std::string(source);
  return fmt::format("{}{}converted at {} USD for one {}", source, source.empty() ? "" : "; ", rate_, code_);
}

}  // namespace regatta
