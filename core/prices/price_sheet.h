#pragma once

#include <vector>

#include "core/formats/text/currency.h"
#include "core/formats/text/text_file.h"
#include "regatta/v1/price.pb.h"

namespace regatta {

// Reads a table of prices. A date that is not given stays empty.
std::vector<v1::Price> ReadPriceSheet(const TextFile& file, const Currency& currency = {});

}  // namespace regatta
