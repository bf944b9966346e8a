#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "server/backend/backend.h"
#include "server/backend/caller.h"
#include "server/backend/raw_service.h"

namespace regatta {

enum class CallLength : std::uint8_t { kShort, kLong };

// A service of the API. Each call's credential is checked before a byte of its request is inflated or parsed.
// Its handler then runs on a worker thread, and what it throws becomes the call's status.
class UnaryService final : public RawService {
 public:
  struct Method {
    const google::protobuf::Message* request;  // Prototypes.
    const google::protobuf::Message* response;
    Permission permission;
    CallLength length;
    std::function<void(const Caller&, const google::protobuf::Message&, google::protobuf::Message&)> handler;
  };

  explicit UnaryService(const Backend& backend) : backend_(backend) {}

  // Serves the method that takes this type of request.
  template <typename Request, typename Response>
  void Add(Permission permission, std::function<void(const Caller&, const Request&, Response&)> handler,
           CallLength length = CallLength::kShort) {
    Add({&Request::default_instance(), &Response::default_instance(), permission, length,
         [handler = std::move(handler)](const Caller& caller, const google::protobuf::Message& request,
                                        google::protobuf::Message& response) {
           handler(caller, static_cast<const Request&>(request), static_cast<Response&>(response));
         }});
  }

 private:
  void Add(Method method);

  const Backend& backend_;
};

}  // namespace regatta
