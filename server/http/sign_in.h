#pragma once

#include <string>

#include "base/rate_limiter.h"
#include "server/backend/backend.h"
#include "server/http/messages.h"

namespace regatta {

// Gives browsers a cookie that stands for a credential, and finds the credential again. Its functions block
// on the database.
class SignIn {
 public:
  explicit SignIn(const Backend& backend);

  // These two lead on to the page that `next` names. A code is in the address, and a token in a posted form.
  HttpResponse WithCode(const HttpRequest& request);
  HttpResponse WithToken(const HttpRequest& request);

  HttpResponse End(const HttpRequest& request) const;

  // By the cookie, or by a token as over gRPC. Throws unless that may view.
  Caller Identify(const HttpRequest& request) const;

 private:
  void CountAttempt(const HttpRequest& request);
  HttpResponse Admit(const Caller& caller, const std::string& next) const;
  HttpResponse Redirect(const std::string& path, const std::string& secret) const;
  std::string SecretIn(const HttpRequest& request) const;

  const Backend& backend_;
  // Browsers do not keep cookies apart by port, so the name has it.
  std::string cookie_name_;
  RateLimiter attempts_{2};
};

}  // namespace regatta
