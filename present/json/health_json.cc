#include "present/json/health_json.h"

#include "core/health/checks.h"

namespace regatta {
namespace {

Json HealthCheckJson(const HealthCheck& check) {
  return {{"name", check.name()},
          {"verdict", check.verdict()},
          {"evidence", check.evidence()},
          {"remedy", If(!check.remedy().empty(), check.remedy())},
          {"value", If(check.has_value(), check.value())},
          {"expected", If(check.has_expected(), check.expected())},
          {"unit", If(check.has_value(), check.unit())},
          {"source", If(!check.source().empty(), check.source())}};
}

}  // namespace

Json HealthJson(std::span<const MachineHealth> machines) {
  Json devices = Json::array();
  for (const auto& [machine, report] : machines) {
    for (const v1::DeviceHealth& device : report.devices()) {
      devices.push_back({{"machine", machine},
                         {"device", device.device()},
                         {"model", If(!device.model().empty(), device.model())},
                         {"id", If(!device.id().empty(), device.id())},
                         {"verdict", device.verdict()},
                         {"accepted", report.accepted()},
                         {"checks", Array(device.checks(), HealthCheckJson)},
                         {"peer_links", Object(device.peer_links())}});
    }
  }
  return {{"verdict", WorstVerdict(machines)}, {"devices", devices}};
}

}  // namespace regatta
