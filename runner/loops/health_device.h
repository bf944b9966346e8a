#pragma once

#include "runner/catalog/catalog.h"

namespace regatta::runner {

// How thorough a health check is. The sizes of its products and arrays never change, so that the rates of
// different levels can be compared.
struct HealthLevel {
  int rounds;    // In each, every rate gets one window.
  int patterns;  // Each is written twice, the second time inverted.
  bool all_host_memory;
  Seconds sustained;
};

// Reports the rates of products and of memory, and then what patterns in memory and a sustained load found.
// The load is the phase `measure`. Throws `wrong-output` if a product is wrong from the start.
void MeasureDeviceHealth(const Context& context, const HealthLevel& level);

}  // namespace regatta::runner
