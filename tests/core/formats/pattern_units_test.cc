#include <gmock/gmock.h>

#include "tests/core/formats/read_log.h"

namespace regatta {
namespace {

struct UnitCase {
  const char* name;
  const char* stated_unit;
  const char* line;
  double value;
  const char* unit;
};

TEST(PatternUnits, ComeFromTheText) {
  for (const UnitCase& each :
       std::vector<UnitCase>{{"latency_p50", "", "x (ms): 17.5", 0.0175, "s"},
                             {"decode", "", "x: 250 us", 250e-6, "s"},
                             {"decode", "", "x: 250µs, and more", 250e-6, "s"},
                             {"decode", "", "x_ms=8", 0.008, "s"},
                             {"step_time", "", "x: 80 ms/step", 0.08, "s"},
                             {"step_time", "ms", "x: 1.2 s", 1.2, "s"},
                             {"step_time", "ms", "x: 900", 0.9, "s"},
                             {"throughput", "", "x: 1.5k tokens/s", 1500, "tokens/s"},
                             {"throughput", "", "x: 250 ms/batch", 4, "batch/s"},
                             {"throughput", "images/s", "x: 120 img/min", 2, "images/s"},
                             {"throughput", "images/s", "x: 2 s/it", 0.5, "images/s"},
                             {"memory", "", "x: 512 MiB", 512, "MiB"},
                             {"memory", "GiB", "x: 512 MiB", 0.5, "GiB"},
                             {"memory", "GiB", "x: 12.5G", 12.5, "GiB"},
                             {"memory", "MB", "x: 1.5G", 1500, "MB"},
                             {"memory", "MB", "x (kbytes): 2000", 2, "MB"},
                             {"link", "MB/s", "x: 800 Mbits/sec", 100, "MB/s"},
                             {"link", "MB/s", "x: 800 Mbps", 100, "MB/s"},
                             {"throughput", "rows/s", "x: 1.5 million rows/s", 1.5e6, "rows/s"},
                             {"bill", "USD", "x: 35¢", 0.35, "USD"},
                             {"bill", "", "x: $3.5", 3.5, "USD"},
                             {"bill", "", "x: €3.5", 3.5, "€"},
                             {"val_accuracy", "", "x: 91%", 0.91, "fraction"},
                             {"loss", "", "x: 0.25 min so far", 0.25, ""},
                             {"score", "", "x: 12 h=3", 12, ""}}) {
    const v1::Metric metric =
        Match(each.name, "x\\D*([0-9.]+)", each.line, each.stated_unit).metrics().at(each.name);
    EXPECT_DOUBLE_EQ(metric.value(), each.value) << each.line;
    EXPECT_EQ(metric.unit(), each.unit) << each.line;
  }
}

TEST(PatternUnits, ThatAreGuessedAreSaid) {
  EXPECT_THAT(Match("step_time", "x: (\\S+)", "x: 3").assumptions(),
              testing::ElementsAre(testing::HasSubstr("seconds")));
  EXPECT_THAT(Match("step_time", "x: (\\S+)", "x: 3 ms").assumptions(), testing::IsEmpty());
}

TEST(PatternUnits, AClockTimeIsReadWholeOrNotAtAll) {
  EXPECT_EQ(Value(Match("wall_time", "real (\\S+)", "real 2m3.5s"), "wall_time"), 123.5);
  EXPECT_EQ(Value(Match("wall_time", "real (\\S+)", "real 1:02:03"), "wall_time"), 3723);
  EXPECT_EQ(Value(Match("wall_time", "real (.*)", "real 1 day, 0:00:05"), "wall_time"), 86405);
  EXPECT_FALSE(Value(Match("wall_time", "(\\d+:\\S+)", "real 1 day, 0:00:05"), "wall_time"));
  for (const char* line : {"real 2m3.5s", "real 2min 30s", "real 1 min 30 s", "real 1 day, 0:00:05"})
    EXPECT_FALSE(Value(Match("wall_time", "real ([0-9.]+)", line), "wall_time")) << line;
  EXPECT_FALSE(Value(Match("wall_time", "([0-9.]+)s", "real 2m3.5s"), "wall_time"));
}

TEST(OutOfMemory, IsKnownInEachFrameworksWords) {
  for (const char* line :
       {"FATAL ERROR :: MODULE:PT_DEVMEM Allocation failed for size::1024",
        "cudaMalloc failed: out of memory", "vk::Device::allocateMemory: ErrorOutOfDeviceMemory",
        "CUBLAS_STATUS_ALLOC_FAILED", "XPU out of memory."}) {
    CommandLog log({});
    log.Read(line);
    log.Finish();
    EXPECT_NE(log.out_of_memory_line(), "") << line;
  }
}

}  // namespace

}  // namespace regatta
