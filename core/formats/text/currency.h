#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace regatta {

// The currency of the amounts that a user enters. Regatta stores only USD.
class Currency {
 public:
  Currency() = default;  // USD.
  // `code` is such as `EUR`, and `rate` is the USD for one of it. Both are empty for USD. Throws on one
  // without the other.
  Currency(std::string_view code, std::string_view rate);

  const std::string& code() const { return code_; }
  bool is_usd() const { return code_ == "USD"; }
  double ToUsd(double amount) const { return amount * rate_; }

  // The text without this currency's code or sign, and without a `/h`.
  std::string Strip(std::string_view text) const;
  // An amount that was typed on the command line, in USD.
  double Parse(std::string_view text) const;
  // The source of a price, with the rate that it was converted at.
  std::string AddRateTo(std::string_view source) const;

 private:
  std::string code_ = "USD";
  double rate_ = 1;
};

}  // namespace regatta
