#pragma once

#include "regatta/v1/file_service.grpc.pb.h"
#include "server/backend/backend.h"

namespace regatta {

// file_service.proto says what each call does.
class FileService final : public v1::FileService::CallbackService {
 public:
  explicit FileService(const Backend& backend) : backend_(backend) {}

 private:
  using Context = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  Reactor* CreateUpload(Context* context, const v1::CreateUploadRequest* request,
                        v1::CreateUploadResponse* response) override;
  Reactor* PutBlobs(Context* context, const v1::PutBlobsRequest* request,
                    v1::PutBlobsResponse* response) override;
  Reactor* GetBlob(Context* context, const v1::GetBlobRequest* request,
                   v1::GetBlobResponse* response) override;

  const Backend& backend_;
};

}  // namespace regatta
