#pragma once

#include "core/prices/catalogue.h"

namespace regatta {

// Reads the JSON of `aws pricing get-products`, of an offer file, or of `aws ec2
// describe-spot-price-history`. Only plain Linux on shared hardware counts.
ImportedPrices ReadAwsPrices(const TextFile& file, const PriceImportOptions& options);

}  // namespace regatta
