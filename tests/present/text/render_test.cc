#include <gmock/gmock.h>

#include "core/telemetry/curve.h"
#include "present/text/curves_view.h"
#include "present/text/table.h"
#include "present/text/units.h"
#include "present/text/verdict_view.h"
#include "tests/support/messages.h"

namespace regatta {
namespace {

Table Example() {
  Table table;
  for (const auto& [name, rate] : {std::pair("東京", 100), {"lab", 5}}) {
    table.StartRow();
    table.Set("name", {name});
    table.Set("empty", {});
    table.SetNumber("rate", std::to_string(rate));
    table.Set("#bar", {.bar = rate / 100.0});
  }
  return table;
}

TEST(Table, AlignsWideCharactersAndIsPlainInAPipe) {
  EXPECT_EQ(Example().Render({}),
            "name  rate\n"
            "東京   100\n"
            "lab      5\n");
}

TEST(Table, FitsItsBarsToTheTerminal) {
  EXPECT_EQ(Example().Render({.columns = 22}),
            "name  rate\n"
            "東京   100  ██████████\n"
            "lab      5  ▌\n");
  EXPECT_EQ(Example().Render({.columns = 14}), Example().Render({}));
}

TEST(Terminal, CannotBeDrivenByAnybodysText) {
  EXPECT_EQ(Printable("a\x1b[2J\xc2\x9b\xff\nä"), "a�[2J�� ä");
  EXPECT_EQ(Shorten("東京都庁", 6), "東京…");
}

TEST(Units, KeepFourDigits) {
  EXPECT_EQ(FormatQuantity(233.14, "GFLOP/s"), "233.1 GFLOP/s");
  EXPECT_EQ(FormatQuantity(999.99, "images/s"), "1,000 images/s");
  EXPECT_EQ(FormatQuantity(0.0038871, "s"), "3.887 ms");
  EXPECT_EQ(FormatQuantity(0.8812, "fraction"), "88.12%");
  EXPECT_EQ(FormatQuantity(2.912e-5, "USD"), "$0.0000291");
  EXPECT_EQ(FormatQuantity(3, "count"), "3");
  EXPECT_EQ(FormatQuantity(2048, "bytes"), "2.000 KiB");
  EXPECT_EQ(FormatQuantity(25557032, "count"), "25,557,032");
}

TEST(Sparklines, RiseFromZeroAndLeaveASleepBlank) {
  TelemetryCurve curve;
  for (const auto& [second, watts] : {std::pair(1, 0), {2, 4}, {3, 7}, {4, 7}, {5, 7}, {12, 1}}) {
    curve.add_seconds(static_cast<float>(second));
    curve.add_samples(static_cast<float>(watts));
  }
  EXPECT_EQ(Sparkline(curve, 12, 12), "▁▅███   ▂▂▂▂");
}

TEST(Verdicts, SayWhenTheirSidesWereTimedDifferently) {
  auto run = FromText<v1::Run>("result { verdict { answer: 'faster' pairs { a: 1 b: 2 } } }");
  (*run.mutable_result()->mutable_environment())["timing"] = "windows";
  EXPECT_THAT(RenderVerdict(run, {}), testing::Not(testing::HasSubstr("timing")));
  (*run.mutable_result()->mutable_environment())["timing"] = "A: ; B: windows";
  EXPECT_THAT(RenderVerdict(run, {}), testing::HasSubstr("The sides differ in timing"));
}

}  // namespace
}  // namespace regatta
