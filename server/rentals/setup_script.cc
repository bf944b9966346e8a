#include "server/rentals/setup_script.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "base/digest.h"
#include "core/rentals/provider.h"
#include "core/rentals/rented_job.h"
#include "rpc/address.h"
#include "rpc/certificates.h"
#include "server/rentals/agent_archives.h"
#include "server/rentals/reachability.h"
#include "server/store/rentals/rentals.h"

namespace regatta {
namespace {

// Not QuoteWord, which leaves the braces of placeholders bare, and a shell would expand those.
std::string QuoteForShell(std::string_view text) {
  return "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

std::string ShellVariable(std::string_view name, std::string_view value) {
  return fmt::format("{}={}\n", name, QuoteForShell(value));
}

std::string ShellArray(std::string_view name, const std::vector<std::string>& values) {
  std::string text = fmt::format("{}=(", name);
  for (const std::string& value : values) text += " " + QuoteForShell(value);
  return text + " )\n";
}

std::string_view RentalScript(std::string_view name) {
  return std::ranges::find(RentalScripts(), name, &EmbeddedFile::name)->text;
}

// The script holds the CA's certificate, so that the token goes to no other server.
std::string VariablesForCalls(const Backend& backend, const v1::Provider& provider) {
  std::vector<std::string> addresses;
  for (const Address& address : ParseAddresses(backend.advertised.address))
    addresses.push_back(address.text());
  const bool is_plain = backend.advertised.fingerprint == Endpoint::kPlain;
  const std::string authority = is_plain ? "" : backend.authority;
  std::vector<std::string> options = {is_plain ? "--http2-prior-knowledge" : "--http2"};
  if (NetworkOf(provider) != "public") options.insert(options.end(), {"--noproxy", "*"});
  return ShellArray("addresses", addresses) + ShellArray("curl_options", options) +
         ShellVariable("scheme", is_plain ? "http" : "https") + ShellVariable("authority", authority) +
         ShellVariable("tls_name", !authority.empty() && IsOwnAuthority(authority) ? kOwnServerName : "");
}

std::vector<std::string> RentedAgentOptions(const v1::Rental& rental, const v1::Provider& provider) {
  std::vector<std::string> options = {"--ephemeral",
                                      "--exit-when-idle=10m",
                                      "--name=" + rental.machine(),
                                      "--label=rented=" + provider.name(),
                                      "--label=instance=" + rental.type(),
                                      "--label=plan=" + rental.price().plan()};
  for (const std::string& allowed : provider.allowed()) options.push_back("--allow=" + allowed);
  return options;
}

}  // namespace

SetupScript::SetupScript(const Backend& backend, const store::ProviderTurn& turn)
    : backend_(backend), turn_(turn) {
  CheckReachable(backend.advertised, turn.provider);
  for (const auto& [architecture, file] : FindAgentArchives(backend.agent_archives)) {
    const std::string archive = ReadAgentArchive(file);
    archives_ += fmt::format(" [{}]='{} {}'", architecture, archive.size(), Sha256(archive));
  }
}

std::string SetupScript::For(const store::Launch& launch) const {
  const v1::Rental& rental = launch.rental;
  const ProviderKind& kind = FindProviderKind(rental.kind());
  const Params settings = SettingsFor(turn_.provider, rental.type());
  const bool checks_health = Lookup(settings, "health") != "no";
  Endpoint token = backend_.advertised;
  token.secret = launch.secret;
  // Its timer may run a minute over, and powering off may take another. The rest of the margin is for
  // SkyPilot's own timer, which also deletes the machine.
  const std::int64_t spare = (kind.margin - std::chrono::minutes(2)).count();
  return fmt::format(
             "#!/bin/bash\nset -eu -o pipefail\nis_cloud={:d}\ndeadline={}\nseconds={}\n"
             "checks_health={:d}\nneeds_runtime={:d}\ndeclare -A archives=({} )\n",
             kind.is_cloud, rental.deadline().seconds() + spare, rental.seconds() + spare, checks_health,
             checks_health || NeedsRunner(launch.spec), archives_) +
         ShellVariable("token", token.Token()) +
         ShellVariable("identity", store::RentedIdentity(turn_.tag, rental.machine())) +
         ShellVariable("python", Lookup(settings, "python")) +
         ShellVariable("runner", Lookup(settings, "runner")) +
         ShellArray("agent_options", RentedAgentOptions(rental, turn_.provider)) +
         VariablesForCalls(backend_, turn_.provider) +
         std::string(kind.is_cloud ? RentalScript("power_off") : "") + std::string(RentalScript("set_up"));
}

}  // namespace regatta
