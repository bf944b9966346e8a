#include "agent/probes/support/cloud.h"

#include <absl/strings/match.h>
#include <re2/re2.h>

#include "agent/probes/support/kernel_files.h"

namespace regatta {

void DescribeCloud(const std::filesystem::path& root, Params& facts) {
  static const RE2 kInstanceType(R"([a-z][a-z0-9-]*\.[a-z0-9-]+)");
  const std::filesystem::path dmi = root / "sys/devices/virtual/dmi/id";
  const std::string product = ReadWord(dmi / "product_name");
  const bool nitro =
      ReadWord(dmi / "board_asset_tag").starts_with("i-") || ReadWord(dmi / "sys_vendor") == "Amazon EC2";
  // Under Xen, as on most of p3, nothing local names the instance type.
  const bool xen = ReadWord(dmi / "bios_version").ends_with("amazon") ||
                   absl::StartsWithIgnoreCase(ReadWord(root / "sys/hypervisor/uuid"), "ec2");
  if (nitro || xen) {
    facts["cloud"] = "ec2";
    if (RE2::FullMatch(product, kInstanceType)) facts["instance"] = product;
  } else if (product == "Google Compute Engine" ||
             ReadWord(dmi / "product_serial").starts_with("GoogleCloud-")) {
    facts["cloud"] = "gce";
  }
}

}  // namespace regatta
