#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/types/http_url.h"
#include "loadgen/fault.h"

namespace regatta::loadgen {

using Clock = std::chrono::steady_clock;

// One request, and what is done with its response.
struct Exchange {
  // What to do after a part of the body.
  enum class Next : std::uint8_t {
    kReadOn,
    kExpectEnd,  // Nothing more is needed. The connection is closed unless the response ends within a second.
    kClose,
  };

  std::string path;
  std::string body;  // JSON to post. Without one, the request is a GET.
  std::size_t largest_reply = 0;
  Clock::duration timeout{};  // For all of it, from connecting to the last byte.

  std::function<Next(int status, std::string_view bytes, Clock::time_point arrived)> on_body;
  // The last call. The status is zero if no response came.
  std::function<void(int status, std::optional<Fault>)> on_end;
};

// An HTTP/1.1 client for one server, with the event loop that it runs on. It has a connection for each
// request in flight, however many there are, and reuses them. It follows no redirect and uses no proxy.
class HttpClient {
 public:
  // Sends `api_key` as a bearer token, unless it is empty. Throws if the host has no address.
  HttpClient(const HttpUrl& url, const std::string& api_key);
  ~HttpClient();

  // Its handlers are called from within Run.
  void Send(Exchange exchange);
  void At(Clock::time_point time, std::function<void()> action);

  // Like At, but it goes ahead of any replies that are waiting to be read. One may be set at a time.
  void SetAlarm(Clock::time_point time, std::function<void()> action);

  // Returns when every exchange has ended and every action has been taken. Throws if this machine has no
  // descriptor left for a connection, since that is no fault of the server's.
  void Run();

  void CloseIdleConnections();

 private:
  class Connection;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace regatta::loadgen
