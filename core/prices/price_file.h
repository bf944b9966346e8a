#pragma once

#include "core/prices/catalogue.h"

namespace regatta {

// Reads a table of prices, one of SkyPilot's catalogues, or AWS's JSON.
ImportedPrices ReadPriceFile(const TextFile& file, const PriceImportOptions& options = {});

}  // namespace regatta
