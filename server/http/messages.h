#pragma once

#include <functional>
#include <map>
#include <string>

namespace regatta {

struct HttpRequest {
  // Empty if there is none. The name is in lower case.
  std::string Header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }

  std::string method;
  std::string path;
  std::string query;  // Without the question mark, and still encoded.
  std::map<std::string, std::string> headers;
  std::string body;
  std::string peer;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string type = "text/plain";  // Always in UTF-8.
  std::map<std::string, std::string> headers;
};

// Sends the response. It must be called exactly once, from any thread.
using HttpReply = std::function<void(HttpResponse)>;

}  // namespace regatta
