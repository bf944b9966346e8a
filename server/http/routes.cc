#include "server/http/routes.h"

#include <prometheus/text_serializer.h>

#include "base/error.h"

namespace regatta {

WebServer::Response AnswerWeb(const WebServer::Request& request, const Backend& backend, bool tls,
                              bool healthy) {
  if (request.path == "/healthz")
    return healthy ? WebServer::Response{200, "ok\n"} : WebServer::Response{503, "no database\n"};
  if (request.path != "/metrics") return {404, "there are /metrics and /healthz\n"};
  try {
    if (tls) const Caller caller(backend, request.authorization, request.peer, Permission::kView);
    return {200, prometheus::TextSerializer().Serialize(backend.metrics.Collect())};
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::kThrottled) return {429, fmt::format("{}\n", error.what())};
    return {error.kind() == Error::Kind::kUnavailable ? 503 : 401, fmt::format("{}\n", error.what())};
  }
}

}  // namespace regatta
