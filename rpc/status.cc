#include "rpc/status.h"

namespace regatta {

grpc::Status ToStatus(const std::exception& exception) {
  // The message travels in a header, and a header over 8 KiB may be refused.
  constexpr std::size_t kLongestMessage = 2000;
  std::string message = exception.what();
  if (message.size() > kLongestMessage) message = message.substr(0, kLongestMessage) + "…";

  const auto* error = dynamic_cast<const Error*>(&exception);
  switch (error != nullptr ? error->kind() : Error::Kind::kFailed) {
    case Error::Kind::kInvalid:
      return {grpc::INVALID_ARGUMENT, message};
    case Error::Kind::kNotFound:
      return {grpc::NOT_FOUND, message};
    case Error::Kind::kUnavailable:
      return {grpc::UNAVAILABLE, message};
    case Error::Kind::kUnknownCaller:
      return {grpc::UNAUTHENTICATED, message};
    case Error::Kind::kForbidden:
      return {grpc::PERMISSION_DENIED, message};
    case Error::Kind::kThrottled:
      return {grpc::RESOURCE_EXHAUSTED, message};
    case Error::Kind::kFailed:
      break;
  }
  return {grpc::INTERNAL, message};
}

Error ToError(const grpc::Status& status) {
  switch (status.error_code()) {
    case grpc::RESOURCE_EXHAUSTED:  // gRPC also uses this status for a message that is too large.
      if (status.error_message().starts_with("too many calls"))
        return {Error::Kind::kThrottled, "{}", status.error_message()};
      [[fallthrough]];
    case grpc::INVALID_ARGUMENT:
      return Invalid("{}", status.error_message());
    case grpc::NOT_FOUND:
      return NotFound("{}", status.error_message());
    case grpc::UNAVAILABLE:
    case grpc::DEADLINE_EXCEEDED:
    case grpc::CANCELLED:
      return Unavailable("{}", status.error_message());
    case grpc::UNAUTHENTICATED:
      return UnknownCaller("{}", status.error_message());
    case grpc::PERMISSION_DENIED:
      return Forbidden("{}", status.error_message());
    default:
      return Failed("{}", status.error_message());
  }
}

}  // namespace regatta
