#pragma once

#include <functional>

#include "server/backend/backend.h"
#include "server/http/messages.h"
#include "server/http/sign_in.h"

namespace regatta {

// Answers /metrics, /healthz and the pages.
class Routes {
 public:
  // `healthy` says whether the database answers.
  Routes(const Backend& backend, bool metrics_need_token, std::function<bool()> healthy)
      : backend_(backend),
        metrics_need_token_(metrics_need_token),
        healthy_(std::move(healthy)),
        sign_in_(backend) {}

  void Answer(const HttpRequest& request, const HttpReply& reply);

 private:
  HttpResponse Metrics(const HttpRequest& request) const;
  // Absent if the reply was left to another thread.
  std::optional<HttpResponse> AnswerBrowser(const HttpRequest& request, const HttpReply& reply);

  const Backend& backend_;
  bool metrics_need_token_;
  std::function<bool()> healthy_;
  SignIn sign_in_;
};

}  // namespace regatta
