#include "server/http/web_server.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <fcntl.h>

#include <atomic>
#include <thread>

#include "base/error.h"

namespace regatta {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;

constexpr std::chrono::seconds kLongestExchange{30};
constexpr std::chrono::minutes kLongestDownload{3};  // For the chart library, on a phone.
constexpr std::size_t kLongestHead = 16 << 10;
constexpr std::size_t kLongestBody = 32 << 10;  // A form, with the address that it leads to.

// Asio leaves its sockets to children, and a provider's program may outlast the server and keep the port.
void CloseOnExec(int socket) { fcntl(socket, F_SETFD, FD_CLOEXEC); }

// Beast only parses here, since its own reading and writing take long to compile. Absent if it is no request.
std::optional<HttpRequest> ParseHead(std::string_view head, std::uint64_t& body_size) {
  http::request_parser<http::empty_body> parser;
  parser.header_limit(kLongestHead);
  parser.body_limit(UINT64_MAX);
  boost::system::error_code error;
  parser.put(asio::buffer(head), error);
  if (error || parser.chunked()) return std::nullopt;
  const std::pair<std::string, std::string> target =
      absl::StrSplit(std::string_view(parser.get().target()), absl::MaxSplits('?', 1));
  HttpRequest request{.method = parser.get().method_string(), .path = target.first, .query = target.second};
  for (const auto& field : parser.get()) {
    std::string& value = request.headers[absl::AsciiStrToLower(std::string_view(field.name_string()))];
    absl::StrAppend(&value, value.empty() ? "" : "; ", std::string_view(field.value()));
  }
  body_size = parser.content_length().value_or(0);
  return request;
}

std::string FormatHead(const HttpResponse& response) {
  std::string head = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}; charset=utf-8\r\nContent-Length: {}\r\n"
      "X-Content-Type-Options: nosniff\r\nConnection: close\r\n",
      response.status, std::string_view(http::obsolete_reason(static_cast<http::status>(response.status))),
      response.type, response.body.size());
  for (const auto& [name, value] : response.headers) absl::StrAppend(&head, name, ": ", value, "\r\n");
  return head + "\r\n";
}

}  // namespace

class WebServer::Listener {
 public:
  Listener(const Address& address, const KeyPair& identity, Handler handler)
      : handler_(std::move(handler)),
        secure_(address.tls),
        acceptor_(threads_, *Tcp::resolver(threads_)
                                 .resolve(absl::StripSuffix(absl::StripPrefix(address.host, "["), "]"),
                                          std::to_string(address.port))
                                 .begin()) {
    CloseOnExec(acceptor_.native_handle());
    SSL_CTX_set_min_proto_version(tls_.native_handle(), TLS1_2_VERSION);
    tls_.use_certificate_chain(asio::buffer(identity.certificate));
    tls_.use_private_key(asio::buffer(identity.key), asio::ssl::context::pem);
    asio::co_spawn(threads_, Accept(), asio::detached);
  }

  ~Listener() {
    threads_.stop();
    threads_.join();
    while (unanswered_ > 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

 private:
  asio::awaitable<void> Accept() {
    for (;;) {
      const auto strand = asio::make_strand(threads_);
      Tcp::socket socket(strand);
      if (const auto [error] = co_await acceptor_.async_accept(socket, asio::as_tuple); error) {
        co_await asio::steady_timer(threads_, std::chrono::milliseconds(100))
            .async_wait();  // Out of descriptors.
      } else {
        CloseOnExec(socket.native_handle());
        asio::co_spawn(strand, Serve(std::move(socket)), asio::detached);
      }
    }
  }

  // One request a connection. Any error just ends it.
  asio::awaitable<void> Serve(Tcp::socket socket) {
    const std::string peer = socket.remote_endpoint().address().to_string();
    const auto stream = std::make_shared<asio::ssl::stream<Tcp::socket>>(std::move(socket), tls_);
    asio::steady_timer deadline(stream->get_executor());
    const std::function<void(std::chrono::seconds)> close_after = [&](std::chrono::seconds time) {
      deadline.expires_after(time);
      deadline.async_wait([stream](boost::system::error_code cancelled) {
        if (!cancelled) std::ignore = stream->next_layer().close(cancelled);
      });
    };
    close_after(kLongestExchange);
    if (!secure_) co_return co_await Exchange(&stream->next_layer(), peer, close_after);
    co_await stream->async_handshake(asio::ssl::stream_base::server);
    co_await Exchange(stream.get(), peer, close_after);
    co_await stream->async_shutdown();
  }

  template <typename Stream>
  asio::awaitable<void> Exchange(Stream* stream, std::string peer,
                                 std::function<void(std::chrono::seconds)> close_after) {
    std::string bytes;
    const auto [error, head_size] = co_await asio::async_read_until(
        *stream, asio::dynamic_buffer(bytes, kLongestHead), "\r\n\r\n", asio::as_tuple);
    if (error && error != asio::error::not_found) co_return;
    std::uint64_t body_size = 0;
    std::optional<HttpRequest> request = ParseHead(std::string_view(bytes).substr(0, head_size), body_size);
    HttpResponse response{400, "that is no request that this server reads\n"};
    if (error || body_size > kLongestBody) {
      response = {error ? 431 : 413, fmt::format("a request may have {} bytes of headers and {} of a form\n",
                                                 kLongestHead, kLongestBody)};
    } else if (request) {
      request->peer = std::move(peer);
      request->body = bytes.substr(head_size, body_size);
      const std::size_t received = request->body.size();
      request->body.resize(body_size);
      co_await asio::async_read(*stream, asio::buffer(request->body) + received);
      response = co_await Answer(*request);
    }
    if (response.status == 200) close_after(kLongestDownload);
    const std::string text =
        FormatHead(response) + (request && request->method == "HEAD" ? "" : response.body);
    co_await asio::async_write(*stream, asio::buffer(text));
  }

  asio::awaitable<HttpResponse> Answer(HttpRequest request) {
    const auto strand = co_await asio::this_coro::executor;
    HttpResponse response;
    asio::steady_timer answered(strand, asio::steady_timer::time_point::max());
    ++unanswered_;
    // It owns nothing of this pool's, so another thread may keep it for longer than the server lives.
    handler_(request, [&](HttpResponse made) {
      response = std::move(made);
      asio::post(asio::any_io_executor(strand), [&answered] { answered.cancel(); });
      --unanswered_;
    });
    co_await answered.async_wait(asio::as_tuple);
    co_return response;
  }

  std::atomic<int> unanswered_ = 0;
  Handler handler_;
  bool secure_;
  asio::ssl::context tls_{asio::ssl::context::tls_server};
  asio::thread_pool threads_{2};
  Tcp::acceptor acceptor_;
};

WebServer::WebServer(const Address& address, const KeyPair& identity, Handler handler) {
  try {
    listener_ = std::make_unique<Listener>(address, identity, std::move(handler));
  } catch (const boost::system::system_error& error) {
    throw Failed("cannot serve the pages and metrics on {} ({}); is the port in use?", address.text(),
                 error.code().message());
  }
}

WebServer::~WebServer() = default;

}  // namespace regatta
