#pragma once

#include "regatta/v1/result_service.grpc.pb.h"
#include "server/backend/backend.h"

namespace regatta {

// result_service.proto says what each call does.
class ResultService final : public v1::ResultService::CallbackService {
 public:
  explicit ResultService(const Backend& backend) : backend_(backend) {}

 private:
  using Context = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  Reactor* Compare(Context* context, const v1::CompareRequest* request,
                   v1::CompareResponse* response) override;
  Reactor* Import(Context* context, const v1::ImportRequest* request, v1::ImportResponse* response) override;
  Reactor* SetPrices(Context* context, const v1::SetPricesRequest* request,
                     v1::SetPricesResponse* response) override;
  Reactor* ListPrices(Context* context, const v1::ListPricesRequest* request,
                      v1::ListPricesResponse* response) override;

  const Backend& backend_;
};

}  // namespace regatta
