#include "loadgen/http_client.h"

#include <absl/strings/strip.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/durations.h"
#include "base/error.h"
#include "system/timed_read.h"

namespace regatta::loadgen {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

// A concrete executor saves a copy of a type-erased one in each operation.
using Socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

constexpr std::size_t kTlsReadBytes = 4096;
constexpr std::uint32_t kLargestHeader = 32 << 10;
constexpr std::chrono::microseconds kWakeEarlyBy{700};
constexpr std::chrono::seconds kWaitForEnd{1};
constexpr std::chrono::milliseconds kLongestRoundTrip{500};

}  // namespace

struct HttpClient::State {
  void RingIfDue() {
    if (alarm && Clock::now() >= alarm_time) std::exchange(alarm, nullptr)();
  }

  // Keeps the thread awake until the alarm, while replies go on being read.
  void AwaitAlarm(Clock::time_point time) {  // NOLINT(misc-no-recursion): it only posts its next call.
    RingIfDue();
    if (alarm && alarm_time == time)
      asio::post(io, [this, time] { AwaitAlarm(time); });  // NOLINT(misc-no-recursion)
  }

  asio::io_context io{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  std::function<void()> alarm;
  Clock::time_point alarm_time;
  std::array<char, 16384> buffer{};  // For every read without TLS.
  std::string host;                  // Without brackets.
  std::vector<tcp::endpoint> addresses;
  std::size_t working_address = 0;
  std::optional<asio::ssl::context> tls;
  std::string common_headers;
  std::vector<std::shared_ptr<Connection>> idle;
};

// It carries one exchange at a time. Its pending operations keep it alive, and the idle list does in between.
// NOLINTBEGIN(misc-no-recursion): each step only starts the next.
class HttpClient::Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(State& client) : client_(client), socket_(client.io), timer_(client.io) {}

  void Start(Exchange exchange) {
    exchange_ = std::move(exchange);
    const std::string body = std::exchange(exchange_.body, {});
    request_ =
        body.empty()
            ? fmt::format("GET {} HTTP/1.1\r\n{}\r\n", exchange_.path, client_.common_headers)
            : fmt::format(
                  "POST {} HTTP/1.1\r\n{}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
                  exchange_.path, client_.common_headers, body.size(), body);
    parser_ = std::make_unique<http::response_parser<http::string_body>>();
    parser_->eager(true);
    parser_->header_limit(kLargestHeader);
    parser_->body_limit(exchange_.largest_reply);
    timed_out_ = expects_end_ = got_bytes_ = false;
    reused_ = socket_.is_open();
    started_ = last_arrival_ = Clock::now();
    SetDeadline(exchange_.timeout);
    reused_ ? Write() : Connect(client_.addresses.size());
  }

 private:
  void SetDeadline(Clock::duration left) {
    timer_.expires_after(left);
    timer_.async_wait([this, self = shared_from_this(), number = ++deadlines_](error_code) {
      if (number != deadlines_) return;
      timed_out_ = true;
      Close();  // The pending operation then fails.
    });
  }

  void Close() {
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  void Connect(std::size_t tries_left) {
    Close();
    const std::size_t address = client_.working_address;
    socket_.async_connect(client_.addresses[address], [=, this, self = shared_from_this()](error_code error) {
      if (error == asio::error::no_descriptors)
        throw Failed(
            "the load needs more open files than this machine allows; raise `ulimit -Hn` for the agent");
      if (!error && !timed_out_) {
        std::ignore = socket_.set_option(tcp::no_delay(true), error);
        NoteArrivalTimes(socket_.native_handle());
        client_.tls ? Handshake(*client_.tls) : Write();
      } else if (tries_left > 1 && !timed_out_) {
        client_.working_address = (address + 1) % client_.addresses.size();
        Connect(tries_left - 1);
      } else {
        Fail(Fault::Kind::kConnection, "cannot connect: " + error.message());
      }
    });
  }

  void Handshake(asio::ssl::context& context) {
    tls_ = std::make_unique<asio::ssl::stream<Socket&>>(socket_, context);
    tls_buffer_.resize(kTlsReadBytes);
    tls_->set_verify_callback(asio::ssl::host_name_verification(client_.host));
    error_code is_a_name;
    asio::ip::make_address(client_.host, is_a_name);
    if (is_a_name) SSL_set_tlsext_host_name(tls_->native_handle(), client_.host.c_str());
    tls_->async_handshake(
        asio::ssl::stream_base::client, [this, self = shared_from_this()](error_code error) {
          error ? Fail(Fault::Kind::kConnection, "TLS failed: " + error.message()) : Write();
        });
  }

  void Write() {
    auto on_written = [this, self = shared_from_this()](error_code error, std::size_t) {
      error ? OnBroken(error) : Read();
    };
    tls_ ? asio::async_write(*tls_, asio::buffer(request_), std::move(on_written))
         : asio::async_write(socket_, asio::buffer(request_), std::move(on_written));
  }

  void Read() {
    if (!tls_) {
      socket_.async_wait(Socket::wait_read, [this, self = shared_from_this()](error_code error) {
        client_.RingIfDue();
        error ? OnBroken(error) : ReadPlain();
      });
      return;
    }
    const auto buffer = asio::buffer(tls_buffer_);
    tls_->async_read_some(buffer, [this, self = shared_from_this()](error_code error, std::size_t count) {
      error ? OnBroken(error) : OnBytes({tls_buffer_.data(), count}, Clock::now());
      client_.RingIfDue();
    });
  }

  // With the kernel's time of arrival, a late read does not lengthen a latency.
  void ReadPlain() {
    const TimedRead read = ReadWithTime(socket_.native_handle(), client_.buffer);
    if (read.count > 0) {
      OnBytes({client_.buffer.data(), read.count}, std::max(read.arrived, last_arrival_));
    } else if (read.error == EAGAIN || read.error == EINTR) {
      Read();
    } else {
      OnBroken(read.error == 0 ? asio::error::eof : error_code(read.error, boost::system::system_category()));
    }
  }

  void OnBytes(std::string_view bytes, Clock::time_point arrived) {
    if (!std::exchange(got_bytes_, true)) std::string().swap(request_);
    last_arrival_ = arrived;
    input_ += bytes;
    error_code error;
    std::size_t parsed = 0;
    while (parsed < input_.size() && !parser_->is_done() && !error)
      parsed += parser_->put(asio::buffer(input_) + parsed, error);
    input_.erase(0, parsed);

    std::string& body = parser_->get().body();
    const Exchange::Next next =
        body.empty() ? Exchange::Next::kReadOn : exchange_.on_body(status(), body, arrived);
    body.clear();

    if (error == http::error::body_limit) {
      Fail(Fault::Kind::kTooLarge, fmt::format("the reply has more than {} bytes", exchange_.largest_reply));
    } else if (error == http::error::header_limit || input_.size() > kLargestHeader) {
      Fail(Fault::Kind::kTooLarge, fmt::format("a header has more than {} bytes", kLargestHeader));
    } else if (error && error != http::error::need_more) {
      Fail(Fault::Kind::kMalformed, "the reply is not HTTP: " + error.message());
    } else if (parser_->is_done() || next == Exchange::Next::kClose) {
      End(std::nullopt, parser_->is_done() && parser_->keep_alive() && input_.empty());
    } else {
      if (next == Exchange::Next::kExpectEnd && !std::exchange(expects_end_, true)) SetDeadline(kWaitForEnd);
      Read();
    }
  }

  void OnBroken(error_code error) {
    if (reused_ && !got_bytes_ && !timed_out_ && Clock::now() - started_ < kLongestRoundTrip) {
      // The server had closed the idle connection, and never saw this request.
      reused_ = false;
      Connect(client_.addresses.size());
    } else if (!parser_->is_header_done()) {
      Fail(Fault::Kind::kConnection, "the connection ended before a response: " + error.message());
    } else if (parser_->need_eof() && !timed_out_) {
      End(std::nullopt, false);
    } else {
      Fail(Fault::Kind::kTruncated, "the connection ended within the reply: " + error.message());
    }
  }

  void Fail(Fault::Kind kind, std::string message) {
    if (timed_out_) {
      kind = Fault::Kind::kTimeout;
      message = "the reply had not ended after " + FormatDuration(exchange_.timeout);
    }
    End(Fault{.kind = kind, .message = std::move(message)}, false);
  }

  void End(std::optional<Fault> fault, bool keep) {
    ++deadlines_;
    timer_.cancel();
    const int last_status = status();
    const Exchange ended = std::exchange(exchange_, {});
    parser_.reset();
    keep ? client_.idle.push_back(shared_from_this()) : Close();
    ended.on_end(last_status, std::move(fault));
  }

  int status() const { return parser_->is_header_done() ? static_cast<int>(parser_->get().result_int()) : 0; }

  State& client_;
  Socket socket_;
  std::unique_ptr<asio::ssl::stream<Socket&>> tls_;
  asio::steady_timer timer_;
  std::uint64_t deadlines_ = 0;  // Counts them, so that one that expires as it is replaced does nothing.
  std::vector<char> tls_buffer_;
  std::string input_;  // What the parser has not yet taken.
  Clock::time_point last_arrival_;

  Exchange exchange_;
  std::string request_;
  std::unique_ptr<http::response_parser<http::string_body>> parser_;
  Clock::time_point started_;
  bool reused_ = false;
  bool got_bytes_ = false;
  bool expects_end_ = false;
  bool timed_out_ = false;
};
// NOLINTEND(misc-no-recursion)

HttpClient::HttpClient(const HttpUrl& url, const std::string& api_key) : state_(std::make_unique<State>()) {
  state_->host = absl::StripSuffix(absl::StripPrefix(url.host, "["), "]");
  error_code error;
  for (const auto& entry :
       tcp::resolver(state_->io)
           .resolve(state_->host, std::to_string(url.port), tcp::resolver::numeric_service, error)) {
    if (!url.loopback() || entry.endpoint().address().is_loopback()) state_->addresses.push_back(entry);
  }
  if (state_->addresses.empty()) throw Invalid("{} has no address: {}", url.host, error.message());

  const bool usual_port = url.port == (url.tls ? 443 : 80);
  state_->common_headers = fmt::format("Host: {}\r\nUser-Agent: regatta/{}\r\nAccept: */*\r\n",
                                       usual_port ? url.host : url.address(), REGATTA_VERSION);
  if (!api_key.empty()) state_->common_headers += fmt::format("Authorization: Bearer {}\r\n", api_key);

  if (!url.tls) return;
  asio::ssl::context& tls = state_->tls.emplace(asio::ssl::context::tls_client);
  tls.set_verify_mode(asio::ssl::verify_peer);
  tls.set_default_verify_paths();
  tls.add_verify_path("/etc/ssl/certs");  // The OpenSSL in the agent's archive does not know the system's.
}

HttpClient::~HttpClient() = default;

void HttpClient::Send(Exchange exchange) {
  if (state_->idle.empty()) state_->idle.push_back(std::make_shared<Connection>(*state_));
  const std::shared_ptr<Connection> connection = std::move(state_->idle.back());
  state_->idle.pop_back();
  connection->Start(std::move(exchange));
}

void HttpClient::At(Clock::time_point time, std::function<void()> action) {
  const auto timer = std::make_shared<asio::steady_timer>(state_->io, time);
  timer->async_wait([timer, action = std::move(action)](error_code) { action(); });
}

void HttpClient::SetAlarm(Clock::time_point time, std::function<void()> action) {
  state_->alarm = std::move(action);
  state_->alarm_time = time;
  // An idle core may take half a millisecond to wake, which would count as latency.
  const bool may_be_idle = time - Clock::now() > 4 * kWakeEarlyBy;
  At(may_be_idle ? time - kWakeEarlyBy : time, [this, time] { state_->AwaitAlarm(time); });
}

void HttpClient::Run() {
  state_->io.restart();
  state_->io.run();
}

void HttpClient::CloseIdleConnections() { state_->idle.clear(); }

}  // namespace regatta::loadgen
