#include "server/http/web_server.h"

#include <absl/strings/strip.h>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>

#include "base/error.h"

namespace regatta {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::beast::tcp_stream;
using Tcp = asio::ip::tcp;

constexpr std::chrono::seconds kLongestExchange{30};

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
    SSL_CTX_set_min_proto_version(tls_.native_handle(), TLS1_2_VERSION);
    tls_.use_certificate_chain(asio::buffer(identity.certificate));
    tls_.use_private_key(asio::buffer(identity.key), asio::ssl::context::pem);
    asio::co_spawn(threads_, Accept(), asio::detached);
  }

  ~Listener() {
    threads_.stop();
    threads_.join();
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
        asio::co_spawn(strand, Serve(tcp_stream(std::move(socket))), asio::detached);
      }
    }
  }

  // One request a connection. Any error just ends it.
  asio::awaitable<void> Serve(tcp_stream plain) {
    const std::string peer = plain.socket().remote_endpoint().address().to_string();
    plain.expires_after(kLongestExchange);
    if (!secure_) co_return co_await Exchange(&plain, peer);
    asio::ssl::stream<tcp_stream> stream(std::move(plain), tls_);
    co_await stream.async_handshake(asio::ssl::stream_base::server);
    co_await Exchange(&stream, peer);
    co_await stream.async_shutdown();
  }

  template <typename Stream>
  asio::awaitable<void> Exchange(Stream* stream, std::string peer) {
    boost::beast::flat_buffer buffer;
    http::request<http::empty_body> request;
    co_await http::async_read(*stream, buffer, request);
    const std::string_view target = request.target();
    Response answer =
        handler_({target.substr(0, target.find('?')), request[http::field::authorization], std::move(peer)});
    http::response<http::string_body> response(static_cast<http::status>(answer.status), request.version(),
                                               std::move(answer.text));
    response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    response.keep_alive(false);
    response.prepare_payload();
    co_await http::async_write(*stream, response);
  }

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
    throw Failed("cannot serve metrics on {} ({}); is the port in use?", address.text(),
                 error.code().message());
  }
}

WebServer::~WebServer() = default;

}  // namespace regatta
