#pragma once

#include <vector>

#include "core/prices/price.h"
#include "regatta/v1/advice.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// With a demand, says what each machine and plan would cost for it. Without one, or with a baseline or
// weights, it scores the machines. The caller has applied the request's jobs and selector.
v1::Advice Advise(std::vector<v1::Run> runs, const v1::AdviseRequest& request, const PriceList& list);

}  // namespace regatta
