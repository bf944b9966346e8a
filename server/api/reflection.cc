#include "server/api/reflection.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/support/server_interceptor.h>

#include <memory>
#include <string_view>
#include <vector>

#include "server/backend/caller.h"

namespace regatta {
namespace {

class ReflectionGuard final : public grpc::experimental::Interceptor {
 public:
  ReflectionGuard(const Backend& backend, grpc::ServerContextBase& context)
      : backend_(backend), context_(context) {}

  // Reflection is a synchronous service, so this may wait for the database.
  void Intercept(grpc::experimental::InterceptorBatchMethods* methods) override {
    if (methods->QueryInterceptionHookPoint(
            grpc::experimental::InterceptionHookPoints::POST_RECV_INITIAL_METADATA) &&
        UsesTls()) {
      try {
        const Caller caller(backend_, AuthorizationOf(context_), context_.peer(), Permission::kAnyCredential);
      } catch (const std::exception&) {
        context_.TryCancel();
      }
    }
    methods->Proceed();
  }

 private:
  bool UsesTls() const {
    const auto types =
        context_.auth_context()->FindPropertyValues(GRPC_TRANSPORT_SECURITY_TYPE_PROPERTY_NAME);
    return !types.empty() && types[0] == GRPC_SSL_TRANSPORT_SECURITY_TYPE;
  }

  const Backend& backend_;
  grpc::ServerContextBase& context_;
};

class ReflectionGuardFactory final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit ReflectionGuardFactory(const Backend& backend) : backend_(backend) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(grpc::experimental::ServerRpcInfo* call) override {
    const bool reflects =
        call->method() != nullptr && std::string_view(call->method()).starts_with("/grpc.reflection.");
    return reflects ? new ReflectionGuard(backend_, *call->server_context()) : nullptr;
  }

 private:
  const Backend& backend_;
};

}  // namespace

void GuardReflection(const Backend& backend, grpc::ServerBuilder& builder) {
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> factories;
  factories.push_back(std::make_unique<ReflectionGuardFactory>(backend));
  builder.experimental().SetInterceptorCreators(std::move(factories));
}

}  // namespace regatta
