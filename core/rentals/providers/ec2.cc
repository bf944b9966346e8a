// EC2, through the AWS CLI.

#include <absl/strings/match.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <set>

#include "base/error.h"
#include "core/rentals/providers/provider_kind.h"

namespace regatta {
namespace {

constexpr const char* kInstallationTagKey = "regatta-installation";
// Not `Name`, which people edit in the console.
constexpr const char* kRentalTagKey = "regatta-rental";

std::vector<std::string> Ec2Command(const Params& settings, const char* operation) {
  std::vector<std::string> argv = {"aws", "ec2", operation, "--output=json"};
  AddSettingAsOption(settings, "region", "--region", argv);
  AddSettingAsOption(settings, "profile", "--profile", argv);
  return argv;
}

// The CLI repeats a call that fails in passing, with the same client token, so that still launches one
// machine.
std::vector<std::string> LaunchOnEc2(const LaunchOrder& order, const std::string& file) {
  const std::string& name = order.rental.launch_name();
  std::vector<std::string> argv = Ec2Command(order.settings, "run-instances");
  argv.insert(argv.end(), {"--instance-type=" + order.rental.type(), "--count=1", "--client-token=" + name,
                           "--instance-initiated-shutdown-behavior=terminate", "--enable-api-termination",
                           "--user-data=file://" + file,
                           fmt::format("--tag-specifications=ResourceType=instance,Tags=[{{Key={},Value={}}},"
                                       "{{Key={},Value={}}},{{Key=Name,Value={}}}]",
                                       kInstallationTagKey, order.tag, kRentalTagKey, name, name)});
  AddSettingAsOption(order.settings, "image", "--image-id", argv);
  AddSettingAsOption(order.settings, "subnet", "--subnet-id", argv);
  AddSettingAsOption(order.settings, "security_group", "--security-group-ids", argv);
  AddSettingAsOption(order.settings, "launch_template", "--launch-template=LaunchTemplateName", argv);
  if (order.rental.price().plan() == "spot") {
    argv.push_back(fmt::format(
        "--instance-market-options=MarketType=spot,SpotOptions={{MaxPrice={:f},SpotInstanceType=one-time}}",
        order.rental.price().usd_per_hour()));
  }
  return argv;
}

std::optional<Ending> ReadEc2Refusal(std::string_view output) {
  static const RE2 kError(R"(An error occurred \(([\w.]+)\) when calling [^\n]*?: ([^\n]*))", RE2::Latin1);
  static const std::set<std::string> kNoCapacity = {"InsufficientInstanceCapacity", "InsufficientCapacity",
                                                    "SpotMaxPriceTooLow", "UnfulfillableCapacity"};
  static const std::set<std::string> kQuotas = {"VcpuLimitExceeded", "InstanceLimitExceeded",
                                                "MaxSpotInstanceCountExceeded", "VolumeLimitExceeded"};
  static const RE2 kBadRequest(
      "Invalid.*|Missing.*|Unsupported.*|UnauthorizedOperation|AuthFailure|OptInRequired|Blocked|"
      "PendingVerification|VPCIdNotSpecified");
  // The CLI itself rejected the command, and so made no call.
  static const RE2 kBadCommand("Unknown options: |Parameter validation failed|Error parsing parameter",
                               RE2::Latin1);
  if (RE2::PartialMatch(output, kBadCommand)) return Ending{rental_reason::kRefused, SummarizeOutput(output)};
  std::string code;
  std::string text;
  if (!RE2::PartialMatch(output, kError, &code, &text)) return std::nullopt;
  const std::string said = SummarizeOutput(fmt::format("{}: {}", code, text));
  if (kNoCapacity.contains(code)) return Ending{rental_reason::kNoCapacity, said};
  if (kQuotas.contains(code)) return Ending{rental_reason::kQuota, said};
  if (RE2::FullMatch(code, kBadRequest)) return Ending{rental_reason::kRefused, said};
  return std::nullopt;
}

std::vector<std::string> ListOnEc2(const Params& settings, const std::string& tag) {
  std::vector<std::string> argv = Ec2Command(settings, "describe-instances");
  argv.push_back(fmt::format("--filters=Name=tag:{},Values={}", kInstallationTagKey, tag));
  return argv;
}

std::string Ec2Tag(const nlohmann::json& instance, std::string_view key) {
  for (const nlohmann::json& tag : instance.value("Tags", nlohmann::json::array())) {
    if (tag.at("Key") == key) return tag.at("Value");
  }
  return "";
}

ListedMachine ReadInstance(const nlohmann::json& instance) {
  ListedMachine machine{.name = Ec2Tag(instance, kRentalTagKey), .id = instance.at("InstanceId")};
  const std::string state = instance.at("State").at("Name");
  if (state == "terminated") {
    machine.state = ListedMachine::State::kEnded;
  } else if (state == "shutting-down" || state == "stopping" || state == "stopped") {
    machine.state = ListedMachine::State::kStopped;
  } else {
    return machine;
  }
  const std::string code = instance.value("StateReason", nlohmann::json::object()).value("Code", "");
  if (code == "Server.InsufficientInstanceCapacity") {
    machine.ending = {rental_reason::kNoCapacity, code};
  } else if (code.starts_with("Server.SpotInstance")) {
    machine.ending = {rental_reason::kInterrupted, "EC2 took the spot machine back"};
  } else if (code == "Client.VolumeLimitExceeded") {
    machine.ending = {rental_reason::kQuota, code};
  } else if (code.starts_with("Server.")) {
    machine.ending = {rental_reason::kInterrupted, "EC2 ended the machine, with " + SummarizeOutput(code)};
  }
  return machine;
}

std::vector<ListedMachine> ReadEc2List(std::string_view output, const std::string& tag) {
  std::vector<ListedMachine> machines;
  try {
    const nlohmann::json answer = nlohmann::json::parse(output);
    for (const auto& reservation : answer.at("Reservations").get_ref<const nlohmann::json::array_t&>()) {
      for (const nlohmann::json& instance : reservation.at("Instances")) {
        if (Ec2Tag(instance, kInstallationTagKey) == tag &&
            HasInstallationTag(Ec2Tag(instance, kRentalTagKey), tag))
          machines.push_back(ReadInstance(instance));
      }
    }
  } catch (const nlohmann::json::exception&) {
    throw Failed("`aws ec2 describe-instances` printed no list of instances: {}", SummarizeOutput(output));
  }
  return machines;
}

std::vector<std::string> TerminateOnEc2(const Params& settings, const ListedMachine& machine) {
  std::vector<std::string> argv = Ec2Command(settings, "terminate-instances");
  argv.push_back("--instance-ids=" + machine.id);
  return argv;
}

}  // namespace

const ProviderKind& Ec2Kind() {
  static const ProviderKind kKind{.name = "ec2",
                                  .keys = {"image", "subnet", "security_group", "launch_template", "spot"},
                                  .account_keys = {"region", "profile"},
                                  .required_keys = {"region", "image"},
                                  .lists_consistently = false,
                                  // Its timer counts whole minutes, and powering off takes a moment.
                                  .margin = std::chrono::minutes(2),
                                  .launch_leases = 10,
                                  .launch_file = [](const LaunchOrder& order) { return order.script; },
                                  .launch = LaunchOnEc2,
                                  .read_refusal = ReadEc2Refusal,
                                  .list = ListOnEc2,
                                  .read_list = ReadEc2List,
                                  .terminate = TerminateOnEc2};
  return kKind;
}

}  // namespace regatta
