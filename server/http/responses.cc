#include "server/http/responses.h"

#include <spdlog/spdlog.h>

#include "base/error.h"

namespace regatta {
namespace {

// The digest is that of an empty style element, which Plotly adds and then fills through the DOM.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self' "
    "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

int HttpStatusOf(const std::exception& error) {
  const auto* own = dynamic_cast<const Error*>(&error);
  switch (own != nullptr ? own->kind() : Error::Kind::kFailed) {
    case Error::Kind::kInvalid:
      return 400;
    case Error::Kind::kUnknownCaller:
      return 401;
    case Error::Kind::kForbidden:
      return 403;
    case Error::Kind::kNotFound:
      return 404;
    case Error::Kind::kThrottled:
      return 429;
    case Error::Kind::kUnavailable:
      return 503;
    case Error::Kind::kFailed:
      break;
  }
  return 500;
}

}  // namespace

HttpResponse PageResponse(const HttpRequest& request, const PageData& data) {
  const bool only_data = request.Header("accept") == "application/json";
  return {.body = only_data ? data.ToJson() : RenderPage(data),
          .type = only_data ? "application/json" : "text/html",
          .headers = {{"Cache-Control", "no-store"},
                      {"Content-Security-Policy", kContentPolicy},
                      {"Cross-Origin-Resource-Policy", "same-origin"},
                      {"Referrer-Policy", "same-origin"}}};
}

HttpResponse ErrorResponse(const HttpRequest& request, const std::exception& error, PageData data) {
  const int status = HttpStatusOf(error);
  // Not the address, which may hold a code.
  if (status == 500) spdlog::error("a page failed: {}", error.what());
  data.AddText("error", error.what());
  data.AddNumber("status", status);
  HttpResponse response = PageResponse(request, data);
  response.status = status;
  return response;
}

HttpResponse FileResponse(const SiteFile& file) {
  return {.body = std::string(file.text),
          .type = file.type,
          .headers = {{"Cache-Control", "max-age=31536000, immutable"}}};
}

}  // namespace regatta
