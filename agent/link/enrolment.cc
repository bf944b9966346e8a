#include "agent/link/enrolment.h"

#include <absl/strings/ascii.h>
#include <boost/asio/ip/host_name.hpp>
#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/durations.h"
#include "core/access/access.h"
#include "core/types/labels.h"
#include "regatta/v1/access_service.grpc.pb.h"
#include "rpc/connection.h"
#include "system/files.h"

namespace regatta {
namespace {

using Access = v1::AccessService::Stub;

// Whether the server accepts the credential. If the server cannot be reached, the answer is yes.
bool IsAccepted(const Endpoint& credential) {
  try {
    Connection(credential).Call(&Access::GetCaller, v1::GetCallerRequest());
  } catch (const Error& error) {
    return error.kind() != Error::Kind::kUnknownCaller;
  }
  return true;
}

Endpoint MakeOwnJoinToken(Endpoint owner) {
  v1::CreateTokenRequest request;
  request.mutable_credential()->set_role("agent");
  *request.mutable_ttl() = ToProto(std::chrono::minutes(1));
  owner.secret = Endpoint::Parse(Connection(owner).Call(&Access::CreateToken, request).token()).secret;
  return owner;
}

Endpoint Redeem(const AgentSettings& settings, const Endpoint& token) {
  v1::RedeemTokenRequest request;
  request.set_identity(IdentityOf(settings));
  request.set_name(NameOf(settings));
  Connection connection(token);
  const std::string secret = connection.Call(&Access::RedeemToken, request).secret();
  Endpoint own = connection.endpoint();
  own.secret = secret;
  return own;
}

}  // namespace

std::string IdentityOf(const AgentSettings& settings) {
  const std::filesystem::path file = settings.state / "identity";
  std::filesystem::create_directories(settings.state);
  if (!std::filesystem::exists(file)) ReplaceFile(file, RandomSecret() + "\n");
  const std::optional<std::string> identity = ReadFile(file);
  if (!identity) throw SystemError("read " + file.string());
  return std::string(absl::StripAsciiWhitespace(*identity));
}

std::string InstallationOf(const AgentSettings& settings) {
  struct stat folder{};
  stat(settings.state.c_str(), &folder);
  // Machines from one disk image may agree in all but Linux's id of the boot.
  return Sha256(fmt::format("{} {} {} {}", folder.st_dev, folder.st_ino, boost::asio::ip::host_name(),
                            ReadFile("/proc/sys/kernel/random/boot_id").value_or("")));
}

std::string NameOf(const AgentSettings& settings) {
  if (!settings.name.empty()) return settings.name;
  const std::string host = boost::asio::ip::host_name();
  const std::string name = ToLabelWord(host.substr(0, host.find('.')));
  // Machines that come from one image often share a host name.
  return settings.ephemeral ? name.substr(0, 50) + "-" + AgentIdOf(IdentityOf(settings)).value.substr(0, 6)
                            : name;
}

Endpoint Enrol(const AgentSettings& settings, std::optional<Endpoint> token) {
  std::filesystem::path file = settings.state / "credential";
  std::optional<Endpoint> owner;
  if (!token && (!settings.server.empty() || !std::filesystem::exists(file)))
    owner = Endpoint::Load(OwnersTokenFile());
  if (owner && !settings.server.empty() && settings.server != owner->address) owner.reset();
  if (owner) file += "-local";  // The same folder may have joined a fleet too.

  std::optional<Endpoint> saved = Endpoint::Load(file);
  if (saved && token &&
      (saved->fingerprint != token->fingerprint ||
       (saved->authority.empty() && settings.server.empty() && saved->address != token->address)))
    saved.reset();
  if (saved && (token || owner)) saved->address = token ? token->address : owner.value_or(*saved).address;
  for (std::optional<Endpoint>* each : {&saved, &token}) {
    if (!*each) continue;
    (*each)->Redirect(settings.server);
    (*each)->proxy = settings.proxy;
  }
  if (saved && ((!token && !owner) || IsAccepted(*saved))) return *saved;
  if (owner) token = MakeOwnJoinToken(*owner);
  if (!token)
    throw UnknownCaller(
        "this machine has not joined a server; get a token with `regatta token create --role agent`, "
        "and run `regatta-agent join TOKEN`");
  const Endpoint own = Redeem(settings, *token);
  own.Save(file);
  spdlog::info("has its own credential for {} now, in {}", own.address, file.string());
  return own;
}

}  // namespace regatta
