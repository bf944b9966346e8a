#pragma once

#include <span>
#include <string>
#include <vector>

#include "regatta/v1/finding.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// A device that is slower than its peers: others of the same model, with the same software, on the same work.
struct Outlier {
  // The name of the card if the run had one, and otherwise the device that its task named.
  std::string Device() const;

  const v1::Run* run = nullptr;  // The repeat that is nearest to its median.
  std::string metric;
  std::string unit;
  double value = 0;
  double usual = 0;   // The peers' median.
  double spread = 0;  // Among them, as a share.
  int peers = 0;
  std::vector<v1::Difference> evidence;
};

struct OutlierSearch {
  std::vector<Outlier> outliers;
  int compared = 0;       // How many results of a device at a point had enough peers.
  int without_peers = 0;  // How many had fewer than two peers.
};

OutlierSearch FindOutliers(std::span<const v1::Run> runs);

}  // namespace regatta
