#include "rpc/connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/tls_certificate_verifier.h>

#include <mutex>
#include <thread>

#include "rpc/address.h"
#include "rpc/certificates.h"
#include "rpc/no_proxy.h"
#include "rpc/status.h"
#include "system/home.h"

namespace regatta {
namespace {

namespace tls = grpc::experimental;

bool MayUseProxy(const Endpoint& endpoint) {
  if (endpoint.fingerprint == Endpoint::kPlain) return false;
  if (!endpoint.proxy.empty()) return true;
  // gRPC reads no_proxy as well, but not NO_PROXY, and understands neither `*` nor a port.
  const Address address(endpoint.Current());
  return !address.loopback() &&
         !InNoProxyList(address, EnvironmentVariable("no_proxy") + "," + EnvironmentVariable("NO_PROXY"));
}

grpc::ChannelArguments Arguments(const Endpoint& endpoint) {
  constexpr int kLargestAnswerBytes = 256 << 20;
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_DNS_ENABLE_SRV_QUERIES, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepalive.count());
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepalive.count());
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetMaxReceiveMessageSize(kLargestAnswerBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, MayUseProxy(endpoint) ? 1 : 0);
  // gRPC itself reads https_proxy, in lower case only.
  const std::string proxy = endpoint.proxy.empty() ? EnvironmentVariable("HTTPS_PROXY") : endpoint.proxy;
  if (!proxy.empty()) arguments.SetString(GRPC_ARG_HTTP_PROXY, proxy);
  return arguments;
}

// Returns whether the channel got its connection.
bool AwaitConnection(grpc::Channel& channel, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::system_clock::now() + patience;
  for (;;) {
    const grpc_connectivity_state state = channel.GetState(/*try_to_connect=*/true);
    if (state == GRPC_CHANNEL_READY) return true;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || !channel.WaitForStateChange(state, deadline)) return false;
  }
}

struct SeenCertificates {
  std::mutex mutex;
  std::string chain;
};

// Notes the certificates that a server shows, and ends the handshake there.
class CertificateRecorder final : public tls::ExternalCertificateVerifier {
 public:
  explicit CertificateRecorder(std::shared_ptr<SeenCertificates> seen) : seen_(std::move(seen)) {}

  bool Verify(tls::TlsCustomVerificationCheckRequest* request, std::function<void(grpc::Status)> /*later*/,
              grpc::Status* status) override {
    const grpc::string_ref chain = request->peer_cert_full_chain();
    const std::scoped_lock lock(seen_->mutex);
    seen_->chain.assign(chain.data(), chain.size());
    *status = {grpc::UNAUTHENTICATED, "only looking"};
    return true;
  }
  void Cancel(tls::TlsCustomVerificationCheckRequest* /*request*/) override {}

 private:
  std::shared_ptr<SeenCertificates> seen_;
};

// Gets the CA's certificate from the server. This proves nothing, since anybody can send it: the connection
// that follows checks that the CA signed the server's certificate.
std::string FetchAuthority(const Endpoint& endpoint) {
  const auto seen = std::make_shared<SeenCertificates>();
  tls::TlsChannelCredentialsOptions options;
  options.set_verify_server_certs(false);
  options.set_certificate_verifier(tls::ExternalCertificateVerifier::Create<CertificateRecorder>(seen));
  const auto channel =
      grpc::CreateCustomChannel(endpoint.Current(), tls::TlsCredentials(options), Arguments(endpoint));
  AwaitConnection(*channel, 2 * kKeepalive);
  const std::scoped_lock lock(seen->mutex);
  if (seen->chain.empty()) throw Unavailable("cannot reach a server with TLS at {}", endpoint.Current());
  for (const std::string& certificate : SplitCertificates(seen->chain)) {
    if (Fingerprint(certificate) == endpoint.fingerprint) return certificate;
  }
  throw UnknownCaller(
      "the server at {} does not have the token's fingerprint, so the secret was not sent. Either the token "
      "is for another server, or something is intercepting the connection",
      endpoint.Current());
}

}  // namespace

std::shared_ptr<grpc::Channel> Dial(Endpoint& endpoint) {
  grpc::ChannelArguments arguments = Arguments(endpoint);
  if (endpoint.fingerprint == Endpoint::kPlain) {
    if (!Address(endpoint.Current()).loopback()) {
      throw UnknownCaller(
          "{} is beyond loopback, so it needs TLS. Get a token with its fingerprint from `regatta token "
          "create` "
          "there, and use `regatta login` or `regatta-agent join`",
          endpoint.Current());
    }
    return grpc::CreateCustomChannel(endpoint.Current(), grpc::InsecureChannelCredentials(), arguments);
  }
  grpc::SslCredentialsOptions options;
  if (endpoint.fingerprint != Endpoint::kSystem) {
    if (endpoint.authority.empty() || Fingerprint(endpoint.authority) != endpoint.fingerprint)
      endpoint.authority = FetchAuthority(endpoint);
    options.pem_root_certs = endpoint.authority;
    if (IsOwnAuthority(endpoint.authority)) arguments.SetSslTargetNameOverride(kOwnServerName);
  }
  return grpc::CreateCustomChannel(endpoint.Current(), grpc::SslCredentials(options), arguments);
}

std::shared_ptr<grpc::Channel> DialLoopback(std::string address) {
  Endpoint endpoint{.address = std::move(address)};
  return Dial(endpoint);
}

void Sign(grpc::ClientContext& context, const Endpoint& endpoint) {
  if (!endpoint.secret.empty()) context.AddMetadata("authorization", "Bearer " + endpoint.secret);
}

void Connection::Connect() {
  constexpr std::chrono::seconds kPatience{3};
  if (channel_ && channel_->GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_READY) return;
  // The last server to be tried gets the call in any case, which waits longer and says what is wrong.
  for (std::size_t others = endpoint_.CountServers() - 1; others > 0; --others, ++endpoint_.turn) {
    try {
      channel_ = Dial(endpoint_);
      if (AwaitConnection(*channel_, kPatience)) return;
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kUnavailable) throw;
    }
  }
  channel_ = Dial(endpoint_);
}

void Connection::Send(const std::function<grpc::Status(grpc::ClientContext&)>& call,
                      const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kPauseWhenThrottled{200};
  const auto deadline = std::chrono::system_clock::now() + std::chrono::minutes(1);
  for (;; std::this_thread::sleep_for(kPauseWhenThrottled)) {
    Connect();
    grpc::ClientContext context;
    context.set_deadline(deadline);
    Sign(context, endpoint_);
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    const grpc::Status status = call(context);
    if (status.ok()) return;
    const bool may_wait = std::chrono::system_clock::now() + kKeepalive < deadline;
    if (ToError(status).kind() != Error::Kind::kThrottled || !may_wait) throw Explain(status);
  }
}

Error Connection::Explain(const grpc::Status& status) {
  Error error =
      channel_->GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_READY
          ? ToError(status)
          : Unavailable("cannot reach a server at {}{}", endpoint_.address,
                        endpoint_.fingerprint == Endpoint::kPlain ? "" : ": " + status.error_message());
  if (error.kind() == Error::Kind::kUnavailable) {
    channel_.reset();
    ++endpoint_.turn;
  }
  return error;
}

}  // namespace regatta
