#pragma once

#include <cstddef>

// What Regatta refuses. docs/cli.md states these for users.
namespace regatta::limits {

inline constexpr std::size_t kPointsPerJob = 10'000;
inline constexpr std::size_t kRunsPerJob = 100'000;
inline constexpr std::size_t kSpecBytes = 2 << 20;
inline constexpr std::size_t kPlanBytes = 64 << 20;
inline constexpr int kRepeats = 1'000;
inline constexpr std::size_t kValueBytes = 1'024;
inline constexpr std::size_t kCommandBytes = 32 << 10;
inline constexpr int kPatterns = 64;
inline constexpr std::size_t kUploadBytes = 1 << 30;
inline constexpr int kUploadFiles = 10'000;
inline constexpr std::size_t kBlobBytes = 4 << 20;
inline constexpr std::size_t kKeptBytes = 32 << 20;  // Of all the kept files of a run.
inline constexpr int kKeptFiles = 1'000;
inline constexpr std::size_t kKeptPathBytes = 1'024;
inline constexpr std::size_t kSetupBytes = std::size_t{20} << 30;
inline constexpr std::size_t kJobNameBytes = 128;
inline constexpr std::size_t kNoteBytes = 4'096;
inline constexpr std::size_t kTagsPerJob = 32;
inline constexpr std::size_t kTagBytes = 256;
inline constexpr std::size_t kPointsChecked = 2'000;
inline constexpr int kWebhooks = 32;
inline constexpr int kProviders = 32;
inline constexpr std::size_t kProviderBytes = 32 << 10;
inline constexpr int kRentalsPerJob = 16;
inline constexpr int kRentalsListed = 10'000;
inline constexpr double kMostUsd = 1e9;
inline constexpr std::size_t kUrlBytes = 2'048;
inline constexpr std::size_t kSelectorBytes = 16'384;
inline constexpr std::size_t kLabelBytes = 63;
inline constexpr std::size_t kLabelsPerAgent = 64;
inline constexpr std::size_t kDescriptionBytes = 1 << 20;
inline constexpr std::size_t kStateBytes = 64 << 10;
inline constexpr std::size_t kSuiteBytes = 1 << 20;
inline constexpr std::size_t kImportBytes = 64 << 20;
inline constexpr std::size_t kExportBytes = 2000 << 20;  // Protobuf reads no more than 2 GiB of JSON.
inline constexpr std::size_t kImportPartBytes = 16 << 20;
inline constexpr int kImportParts = 1'000;
inline constexpr std::size_t kPricesAtOnce = 10'000;
inline constexpr int kRunsOnAPage = 2'000;
inline constexpr std::size_t kAgentsOnAPage = 200;
inline constexpr std::int64_t kLogBytesOnAPage = 256 << 10;
inline constexpr std::size_t kRowsRanked = 5'000;

inline constexpr std::size_t kLogHeadBytes = 4 << 20;
inline constexpr std::size_t kLogTailBytes = 64 << 10;
inline constexpr std::size_t kLogBytes =
    kLogHeadBytes + (2 * kLogTailBytes);  // With room for the note between.
inline constexpr std::size_t kLogLineBytes = 64 << 10;
inline constexpr int kLoggedEpochs = 5'000;
inline constexpr std::size_t kEventBytes = 8 << 20;
inline constexpr int kEventsAtOnce = 100'000;
inline constexpr int kEventsPerSecond = 10'000;
inline constexpr std::size_t kResultBytes = 1 << 20;
inline constexpr std::size_t kMetricsPerRun = 1'000;
inline constexpr std::size_t kMetricNameBytes = 128;
inline constexpr std::size_t kUnitBytes = 64;
inline constexpr int kAssumptions = 20;
inline constexpr int kCandidates = 100;
inline constexpr int kLoads = 64;
inline constexpr int kSteps = 131'072;
inline constexpr std::size_t kDistributions = 32;
inline constexpr int kDistributionSamples = 1'000'000;  // Of all the distributions of a run.

}  // namespace regatta::limits
