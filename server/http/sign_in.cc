#include "server/http/sign_in.h"

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "base/error.h"
#include "core/types/http_url.h"
#include "present/html/query.h"
#include "server/http/origins.h"
#include "server/http/responses.h"
#include "server/store/access/sign_ins.h"

namespace regatta {
namespace {

// Shows the form again if signing in fails, still leading to the same page.
template <typename Attempt>
HttpResponse AttemptSignIn(const HttpRequest& request, const std::string& next, const Attempt& attempt) {
  try {
    return attempt();
  } catch (const Error& error) {
    PageData data;
    data.AddText("page", "sign-in");
    data.AddText("next", next);
    return ErrorResponse(request, error, data);
  }
}

}  // namespace

SignIn::SignIn(const Backend& backend)
    : backend_(backend), cookie_name_(fmt::format("regatta-{}", HttpUrl(backend.web.url).port)) {}

HttpResponse SignIn::WithCode(const HttpRequest& request) {
  const Query query(request.query);
  const std::string next = OwnPathOrRoot(query.Get("next"));
  return AttemptSignIn(request, next, [&] {
    // A HEAD request is a program that checks the link, and must not spend the code.
    if (query.Get("code").empty() || request.method != "GET") throw UnknownCaller("");
    CountAttempt(request);
    const std::optional<v1::Credential> credential =
        store::SpendSignInCode(backend_.database, query.Get("code"));
    if (!credential)
      throw UnknownCaller("that link has been used or is too old; `regatta open` makes a new one");
    return Admit(Caller(backend_, *credential, request.peer, Permission::kView), next);
  });
}

HttpResponse SignIn::WithToken(const HttpRequest& request) {
  const Query form(request.body);
  const std::string next = OwnPathOrRoot(form.Get("next"));
  return AttemptSignIn(request, next, [&] {
    CountAttempt(request);
    return Admit(Caller(backend_, form.Get("token"), request.peer, Permission::kView), next);
  });
}

HttpResponse SignIn::End(const HttpRequest& request) const {
  store::EndSignIn(backend_.database, SecretIn(request));
  return Redirect("/sign-in", "");
}

Caller SignIn::Identify(const HttpRequest& request) const {
  // A proxy in front may use this header for a password of its own.
  if (const std::string header = request.Header("authorization");
      header.starts_with("Bearer ") && SecretIn(request).empty())
    return {backend_, header, request.peer, Permission::kView};
  if (SecretIn(request).empty()) throw UnknownCaller("");
  const std::optional<v1::Credential> credential = store::FindSignIn(backend_.database, SecretIn(request));
  if (!credential) throw UnknownCaller("your sign-in has ended");
  return {backend_, *credential, request.peer, Permission::kView};
}

void SignIn::CountAttempt(const HttpRequest& request) {
  try {
    attempts_.Admit(static_cast<std::int64_t>(std::hash<std::string>()(request.peer)));
  } catch (const Error& error) {
    throw Error(error.kind(), "too many attempts to sign in; wait a few seconds");
  }
}

HttpResponse SignIn::Admit(const Caller& caller, const std::string& next) const {
  caller.Record("sign-in", "");
  return Redirect(next, store::CreateSignIn(backend_.database, caller.credential().id()));
}

// Without a secret it deletes the cookie. Lax lets a link in a chat or a pull request open signed in.
HttpResponse SignIn::Redirect(const std::string& path, const std::string& secret) const {
  const std::string cookie =
      fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name_, secret,
                  secret.empty() ? 0 : std::chrono::seconds(store::kSignInLifetime).count(),
                  HttpUrl(backend_.web.url).tls ? "; Secure" : "");
  return {.status = 303,
          .headers = {{"Location", path}, {"Set-Cookie", cookie}, {"Cache-Control", "no-store"}}};
}

std::string SignIn::SecretIn(const HttpRequest& request) const {
  const std::string cookies = request.Header("cookie");
  for (std::string_view cookie : absl::StrSplit(cookies, ';')) {
    cookie = absl::StripAsciiWhitespace(cookie);
    if (absl::ConsumePrefix(&cookie, cookie_name_ + "=")) return std::string(cookie);
  }
  return "";
}

}  // namespace regatta
