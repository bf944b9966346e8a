#pragma once

#include "regatta/v1/result.pb.h"

namespace regatta {

// What a run is charged an hour, in USD.
double HourlyRate(const v1::Price& price, const v1::Portion& portion);

// Works out what follows from a result's measurements and its price, in place of any earlier costs:
// `throughput_per_price`, `cost_per_epoch`, `cost_to_target`, `total_cost` and `work_per_joule`. Whatever
// lacks an input is absent.
void DeriveCosts(v1::Result& result);

}  // namespace regatta
