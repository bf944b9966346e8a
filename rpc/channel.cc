#include "rpc/channel.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <grpcpp/create_channel.h>

#include "core/error.h"

namespace regatta {

void RequireLoopback(std::string_view address) {
  const std::size_t colon = address.rfind(':');
  int port = 0;
  if (colon == std::string_view::npos || !absl::SimpleAtoi(address.substr(colon + 1), &port) || port < 0 ||
      port > UINT16_MAX) {
    throw Invalid("bad address '{}'; write it like 127.0.0.1:{}", address, kDefaultPort);
  }
  const std::string host(address.substr(0, colon));
  in_addr ip{};
  const bool in_loopback_net = inet_pton(AF_INET, host.c_str(), &ip) == 1 && ntohl(ip.s_addr) >> 24 == 127;
  if (!in_loopback_net && host != "localhost" && host != "[::1]") {
    throw Invalid(
        "{} is not a loopback address. Regatta has no TLS or authentication, so reach other machines "
        "through a tunnel such as ssh -L",
        address);
  }
}

std::shared_ptr<grpc::Channel> Dial(const std::string& address) {
  RequireLoopback(address);
  constexpr int kLargestAnswerBytes = 256 << 20;
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepalive.count());
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepalive.count());
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetMaxReceiveMessageSize(kLargestAnswerBytes);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace regatta
