#include "server/http/routes.h"

#include <boost/asio/post.hpp>
#include <prometheus/text_serializer.h>

#include "base/error.h"
#include "server/http/origins.h"
#include "server/http/pages.h"
#include "server/http/responses.h"

namespace regatta {
namespace {

// By then the connection has been closed.
constexpr std::chrono::seconds kLongestWaitForAThread{30};

HttpResponse DrawPage(const Backend& backend, const Page& page, const HttpRequest& request,
                      const v1::Credential& viewer, std::chrono::steady_clock::time_point asked) {
  PageData data;
  data.AddText("page", page.name);
  data.AddText("user", viewer.name());
  try {
    if (std::chrono::steady_clock::now() - asked > kLongestWaitForAThread)
      throw Unavailable("the server is too busy");
    page.fill({.database = backend.database,
               .viewer = viewer,
               .subject = SubjectOf(page, request.path),
               .query = Query(request.query)},
              data);
    return PageResponse(request, data);
  } catch (const std::exception& error) {
    return ErrorResponse(request, error, data);
  }
}

}  // namespace

void Routes::Answer(const HttpRequest& request, const HttpReply& reply) {
  std::optional<HttpResponse> response;
  if (request.path == "/healthz") {
    response = healthy_() ? HttpResponse{200, "ok\n"} : HttpResponse{503, "no database\n"};
  } else if (request.path == "/metrics") {
    response = Metrics(request);
  } else {
    try {
      response = AnswerBrowser(request, reply);
    } catch (const std::exception& error) {
      response = ErrorResponse(request, error, {});
    }
  }
  if (response) reply(std::move(*response));
}

HttpResponse Routes::Metrics(const HttpRequest& request) const {
  try {
    if (metrics_need_token_)
      const Caller caller(backend_, request.Header("authorization"), request.peer, Permission::kView);
    return {.body = prometheus::TextSerializer().Serialize(backend_.metrics.Collect()),
            .type = "text/plain; version=0.0.4"};
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::kThrottled) return {429, fmt::format("{}\n", error.what())};
    return {error.kind() == Error::Kind::kUnavailable ? 503 : 401, fmt::format("{}\n", error.what())};
  }
}

std::optional<HttpResponse> Routes::AnswerBrowser(const HttpRequest& request, const HttpReply& reply) {
  if (!IsOwnHost(request, backend_.web.url))
    return HttpResponse{421, "this server does not go by that name; if it should, start it with --web-url\n"};
  const bool posted = request.method == "POST";
  if (posted && !IsFromOwnPage(request, backend_.web.url))
    throw Forbidden("the form was sent from another site");
  if (posted && request.path == "/sign-in") return sign_in_.WithToken(request);
  if (posted && request.path == "/sign-out") return sign_in_.End(request);
  if (request.method != "GET" && request.method != "HEAD")
    return HttpResponse{
        .status = 405, .body = "the pages can only be read\n", .headers = {{"Allow", "GET, HEAD"}}};
  if (request.path == "/sign-in") return sign_in_.WithCode(request);
  if (const SiteFile* file = FindSiteFile(request.path)) return FileResponse(*file);
  const Page* page = FindPage(request.path);
  if (page == nullptr) throw NotFound("there is no page at this address");

  const v1::Credential viewer = sign_in_.Identify(request).credential();
  auto draw = [&backend = backend_, page, request, viewer, reply, asked = std::chrono::steady_clock::now()] {
    reply(DrawPage(backend, *page, request, viewer, asked));
  };
  // Pages wait their turn as calls do. A look at a job's progress is always short.
  if (page->may_take_long && request.query != "part=progress") {
    backend_.long_calls.Post(viewer.id(), std::move(draw));
  } else {
    boost::asio::post(backend_.workers, std::move(draw));
  }
  return std::nullopt;
}

}  // namespace regatta
