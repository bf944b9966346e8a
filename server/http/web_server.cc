#include "server/http/web_server.h"

#include <absl/strings/strip.h>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "base/error.h"

namespace regatta {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;

constexpr std::chrono::seconds kLongestExchange{30};
constexpr std::size_t kLongestHead = 8 << 10;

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
        asio::co_spawn(strand, Serve(std::move(socket)), asio::detached);
      }
    }
  }

  // One request a connection. Any error just ends it.
  asio::awaitable<void> Serve(Tcp::socket socket) {
    const std::string peer = socket.remote_endpoint().address().to_string();
    const auto stream = std::make_shared<asio::ssl::stream<Tcp::socket>>(std::move(socket), tls_);
    asio::steady_timer deadline(stream->get_executor(), kLongestExchange);
    deadline.async_wait([stream](boost::system::error_code cancelled) {
      if (!cancelled) std::ignore = stream->next_layer().close(cancelled);
    });
    if (!secure_) co_return co_await Exchange(&stream->next_layer(), peer);
    co_await stream->async_handshake(asio::ssl::stream_base::server);
    co_await Exchange(stream.get(), peer);
    co_await stream->async_shutdown();
  }

  // Beast only parses here, since its own reading and writing take long to compile.
  template <typename Stream>
  asio::awaitable<void> Exchange(Stream* stream, std::string peer) {
    std::string head;
    co_await asio::async_read_until(*stream, asio::dynamic_buffer(head, kLongestHead), "\r\n\r\n");
    const std::string response = Answer(head, std::move(peer));
    co_await asio::async_write(*stream, asio::buffer(response));
  }

  std::string Answer(const std::string& head, std::string peer) const {
    http::request_parser<http::empty_body> parser;
    boost::system::error_code error;
    parser.put(asio::buffer(head), error);
    if (error) throw boost::system::system_error(error);
    const std::string_view target = parser.get().target();
    const Response answer = handler_(
        {target.substr(0, target.find('?')), parser.get()[http::field::authorization], std::move(peer)});
    return fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: {}\r\n"
        "Connection: close\r\n\r\n{}",
        answer.status, std::string_view(http::obsolete_reason(static_cast<http::status>(answer.status))),
        answer.text.size(), answer.text);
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
