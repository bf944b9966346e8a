// scripted_server PORT FIRST_TOKEN_SECONDS GAP_SECONDS
//
// An OpenAI-compatible server with known delays, for `./dev bench serve`. It sends each token as a chunk of
// its own, shaped like vLLM's. It never sleeps, so that it is on time, and so needs a core to itself.
//
// A virtual machine may stall it all the same. So `GET /times` gives the percentiles of the times that it
// really kept, since that was last asked.

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <map>
#include <memory>
#include <queue>
#include <string>
#include <vector>

#include "base/standard/load.h"
#include "system/program.h"
#include "system/timed_read.h"

namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using Clock = std::chrono::steady_clock;

std::string Chunk(std::string_view events) { return fmt::format("{:x}\r\n{}\r\n", events.size(), events); }

std::string Event(std::string_view choices, std::string_view usage) {
  return fmt::format(R"(data: {{"id":"cmpl-8d3f1c0b9a7e4f25b6c1d2e3f4a5b6c7","object":"text_completion",)"
                     R"("created":1767225600,"model":"scripted","choices":[{}],"usage":{}}})"
                     "\n\n",
                     choices, usage);
}

std::string TokenEvent(std::string_view finish_reason) {
  return Event(
      fmt::format(R"({{"index":0,"text":" the","logprobs":null,"finish_reason":{},"stop_reason":null}})",
                  finish_reason),
      "null");
}

struct Stream {
  void Write(const std::string& bytes) {
    boost::system::error_code error;
    // A client that has fallen so far behind that its buffers are full loses the connection.
    if (socket.write_some(asio::buffer(bytes), error) < bytes.size()) std::ignore = socket.close(error);
  }

  tcp::socket socket;
  std::string request;
  int prompt_tokens = 0;
  int tokens = 0;
  int sent = 0;
  Clock::time_point arrived;
  Clock::time_point first_token;
  Clock::time_point last_token;
};

class ScriptedServer {
 public:
  ScriptedServer(int port, Clock::duration first_token, Clock::duration gap)
      : acceptor_(io_, {asio::ip::address_v4::loopback(), static_cast<asio::ip::port_type>(port)}),
        first_token_(first_token),
        gap_(gap) {
    // Growing would stall it.
    itl_.resize(1 << 22);
    itl_.clear();
  }

  [[noreturn]] void Run() {
    constexpr int kSendsBetweenPolls = 16;
    Accept();
    for (;;) {
      io_.poll();
      for (int i = 0; i < kSendsBetweenPolls && !due_.empty() && due_.top().first <= Clock::now(); ++i) {
        const Due next = due_.top();
        due_.pop();
        SendToken(next);
      }
    }
  }

 private:
  using Due = std::pair<Clock::time_point, std::shared_ptr<Stream>>;

  void Accept() {
    acceptor_.async_accept([this](boost::system::error_code error, tcp::socket socket) {
      Accept();
      if (error) return;
      socket.set_option(tcp::no_delay(true));
      socket.non_blocking(true);
      regatta::NoteArrivalTimes(socket.native_handle());
      Read(std::make_shared<Stream>(Stream{.socket = std::move(socket)}));
    });
  }

  void Read(const std::shared_ptr<Stream>& stream) {
    stream->socket.async_wait(tcp::socket::wait_read, [this, stream](boost::system::error_code error) {
      const regatta::TimedRead read = regatta::ReadWithTime(stream->socket.native_handle(), buffer_);
      if (error || (read.count == 0 && read.error != EAGAIN)) return;
      if (read.count > 0) {
        stream->request.append(buffer_.data(), read.count);
        stream->arrived = read.arrived;
        Answer(stream);
      }
      Read(stream);
    });
  }

  // Does nothing until the request is whole.
  void Answer(const std::shared_ptr<Stream>& stream) {
    static const RE2 kLength(R"((?i)content-length: *(\d+))");
    static const RE2 kTokens(R"re("max_(?:completion_)?tokens": *(\d+))re");
    static const RE2 kPrompt(R"re("prompt": *"([^"]*))re");
    const std::size_t body = stream->request.find("\r\n\r\n");
    std::size_t length = 0;
    RE2::PartialMatch(stream->request, kLength, &length);
    if (body == std::string::npos || stream->request.size() < body + 4 + length) return;

    const std::string request = std::exchange(stream->request, {});
    if (!RE2::PartialMatch(request, kTokens, &stream->tokens)) {
      const std::string json = request.starts_with("GET /times")
                                   ? TakeTimes()
                                   : R"({"data":[{"id":"scripted","root":"scripted"}]})";
      stream->Write(
          fmt::format("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
                      json.size(), json));
      return;
    }
    due_.emplace(stream->arrived + first_token_, stream);
    std::string_view prompt;
    RE2::PartialMatch(request, kPrompt, &prompt);
    stream->prompt_tokens = 1 + static_cast<int>(std::ranges::count(prompt, ' '));
    stream->sent = 0;
    stream->Write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n");
  }

  std::string TakeTimes() {
    std::vector<std::string> fields;
    for (const auto& [name, times] :
         {std::pair("ttft", &ttft_), {"tpot", &tpot_}, {"itl", &itl_}, {"latency", &latency_}}) {
      for (const int percent : {50, 99}) {
        if (!times->empty())
          fields.push_back(
              fmt::format(R"("{}_p{}":{})", name, percent, regatta::Percentile(*times, percent)));
      }
      times->clear();
    }
    return fmt::format("{{{}}}", fmt::join(fields, ","));
  }

  void NoteToken(Stream& stream) {
    const Clock::time_point now = Clock::now();
    const auto since = [&](Clock::time_point time) {
      return std::chrono::duration<double>(now - time).count();
    };
    if (stream.sent == 0) stream.first_token = now;
    stream.sent == 0 ? ttft_.push_back(since(stream.arrived)) : itl_.push_back(since(stream.last_token));
    stream.last_token = now;
    if (stream.sent + 1 < stream.tokens || stream.sent == 0) return;
    tpot_.push_back(since(stream.first_token) / stream.sent);
    latency_.push_back(since(stream.arrived));
  }

  void SendToken(const Due& due) {
    Stream& stream = *due.second;
    NoteToken(stream);
    if (++stream.sent < stream.tokens) {
      stream.Write(token_chunk_);
      if (stream.socket.is_open()) due_.emplace(due.first + gap_, due.second);
      return;
    }
    const std::string usage =
        fmt::format(R"({{"prompt_tokens":{},"completion_tokens":{},"total_tokens":{}}})",
                    stream.prompt_tokens, stream.tokens, stream.prompt_tokens + stream.tokens);
    stream.Write(Chunk(TokenEvent(R"("length")") + Event("", usage) + "data: [DONE]\n\n") + "0\r\n\r\n");
  }

  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  Clock::duration first_token_;
  Clock::duration gap_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  std::string token_chunk_ = Chunk(TokenEvent("null"));
  std::vector<double> ttft_;
  std::vector<double> tpot_;
  std::vector<double> itl_;
  std::vector<double> latency_;
  std::array<char, 65536> buffer_{};
};

Clock::duration ToDuration(const char* seconds) {
  return std::chrono::round<Clock::duration>(std::chrono::duration<double>(std::stod(seconds)));
}

}  // namespace

int main(int argc, char** argv) {
  const auto serve = [&]() -> int {
    if (argc != 4) throw std::invalid_argument("usage: scripted_server PORT FIRST_TOKEN_SECONDS GAP_SECONDS");
    ScriptedServer(std::stoi(argv[1]), ToDuration(argv[2]), ToDuration(argv[3])).Run();
  };
  return regatta::RunProgram(serve, [](std::string_view message) { fmt::println(stderr, "{}", message); });
}
