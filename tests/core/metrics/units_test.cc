#include <gmock/gmock.h>

#include "core/metrics/units.h"

namespace regatta {
namespace {

TEST(Units, ConvertWithinAKind) {
  for (const auto& [from, to, factor] : std::initializer_list<std::tuple<const char*, const char*, double>>{
           {"ms", "s", 1e-3},
           {"Hours", "min", 60},
           {"GiB", "MiB", 1024},
           {"kWh", "J", 3.6e6},
           {"%", "fraction", 0.01},
           {"TFLOPS", "GFLOP/s", 1000},
           {"TFLOPs/s", "GFLOP/s", 1000},
           {"TOPS", "GOP/s", 1000},
           {"MB/s", "GB/s", 1e-3},
           {"Gb/s", "GB/s", 0.125},
           {"img/min", "images/s", 1.0 / 60},
           {"tokens per second", "tok/s", 1},
           {"ktok/s", "tokens/s", 1000},
           {"ms/step", "s/step", 1e-3},
           {"widgets/h", "widgets/s", 1.0 / 3600},
           {"mW", "MW", 1e-9},
           {"TFLOP/s per USD/h", "GFLOP/s per USD/h", 1000}}) {
    EXPECT_NEAR(ConversionFactor(from, to).value_or(0) / factor, 1, 1e-12) << from;
  }
}

TEST(Units, OfDifferentKindsDoNotConvert) {
  for (const auto& [from, to] : {std::pair("images/s", "tokens/s"),
                                 {"samples/s", "images/s"},
                                 {"s", ""},
                                 {"W", "J"},
                                 {"GFLOP", "GFLOP/s"},
                                 {"GOP/s", "GFLOP/s"},
                                 {"s/it", "it/s"}})
    EXPECT_FALSE(ConversionFactor(from, to)) << from;
}

TEST(Units, SayWhichWayIsBetter) {
  for (const char* unit : {"ms", "MiB", "USD", "kW", "J/token", "ms/step", "USD/h", "s/GB", "bytes/token"})
    EXPECT_EQ(DescribeUnit(unit).better, Better::kLower) << unit;
  for (const char* unit :
       {"widgets/s", "GB/s", "TFLOPS", "tokens/J", "images/s/W", "images/s/GPU", "tokens/USD"})
    EXPECT_EQ(DescribeUnit(unit).better, Better::kHigher) << unit;
  for (const char* unit : {"", "points", "fraction", "count", "s/s", "/", "a/"})
    EXPECT_FALSE(DescribeUnit(unit).better) << unit;
}

}  // namespace
}  // namespace regatta
