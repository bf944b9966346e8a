#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/standard/delimited.h"
#include "core/formats/text/amounts.h"
#include "core/formats/text/currency.h"
#include "core/formats/text/numbers.h"
#include "core/formats/text/text_file.h"
#include "core/types/limits.h"

namespace regatta {

// A table as spreadsheets save it, or in Markdown: with any usual separator, perhaps under a title, with
// empty rows and repeated headers, and with headings in any case or spacing.
class Sheet {
 public:
  struct Column {
    std::string heading;  // As it was typed.
    std::string name;     // `price_per_hour` for "Price per hour (USD)".
    std::string note;     // `USD` for the same.
  };

  // The names that one column may go by. The others are read as the first.
  using Synonyms = std::vector<std::string_view>;

  // Its header is the first row that has all of `required`. Throws if there is none, or nothing beneath it.
  Sheet(const TextFile& file, std::span<const Synonyms> required, std::span<const Synonyms> optional,
        std::size_t longest_cell = limits::kValueBytes);

  const std::vector<Column>& columns() const { return columns_; }

  // Whether a number has a point before three digits, and no other shows that points are decimal ones.
  bool points_may_be_thousands() const { return points_may_be_thousands_; }

  // Null if there is none.
  const Column* Find(std::string_view name) const;

  // Calls `read` with each row current. What it throws begins with the row's file and line.
  void ForEachRow(const std::function<void()>& read);

  // Of the current row. A cell that is missing, or says `n/a` or the like, is empty.
  std::string Text(const Column* column) const;
  std::optional<double> Number(const Column* column) const;
  // A number with any scale and unit that its cell gives, as in `1.2k img/s` or `0:12:30`.
  std::optional<Amount> Measurement(const Column* column) const;
  // An hourly price in the given currency, converted to USD.
  std::optional<double> Dollars(const Column* column, const Currency& currency = {}) const;

  // A number that was written with separators or a needless `.0`, in its plain spelling. Anything else as it
  // is.
  std::string Value(const Column* column) const;

 private:
  std::size_t FindHeader(std::string_view text, std::span<const Synonyms> required,
                         std::span<const Synonyms> optional);
  void ChooseDecimalMark();

  const TextFile& file_;
  std::size_t longest_cell_;
  char separator_ = ',';
  std::vector<Column> columns_;
  std::vector<DelimitedRow> rows_;
  const DelimitedRow* row_ = nullptr;
  bool points_may_be_thousands_ = false;
  DecimalMark mark_ = DecimalMark::kUnknown;
};

}  // namespace regatta
