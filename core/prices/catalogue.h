#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/formats/text/currency.h"
#include "core/formats/text/text_file.h"
#include "regatta/v1/price.pb.h"

namespace regatta {

struct PriceImportOptions {
  std::string region;  // A region or a zone. Empty means wherever each price is lowest.
  Currency currency;
};

struct ImportedPrices {
  std::vector<v1::Price> prices;  // A date that the file does not give is empty.
  std::set<std::string> notes;    // What was guessed or left out.
};

// Gathers a cloud's offers, and keeps the lowest for each instance type and plan.
class Catalogue {
 public:
  struct Offer {
    std::string instance;
    std::string plan;
    std::string region;
    std::string zone;
    double usd_per_hour = 0;
    std::string date;
    std::string terms;  // Such as `1yr, No Upfront`.
  };

  // `name` becomes the start of each price's source.
  Catalogue(std::string name, const PriceImportOptions& options)
      : name_(std::move(name)), options_(options) {}

  // Ignores an offer in another region, and a price of zero, which catalogues give for what cannot be rented.
  void Add(const Offer& offer);
  void Note(std::string note) { notes_.insert(std::move(note)); }

  // Throws if there is no price.
  ImportedPrices Finish() const;

 private:
  std::string name_;
  const PriceImportOptions& options_;
  std::map<std::pair<std::string, std::string>, Offer> lowest_;
  std::set<std::string> regions_;
  std::set<std::string> notes_;
};

}  // namespace regatta
