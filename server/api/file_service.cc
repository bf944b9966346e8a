#include "server/api/file_service.h"

#include "base/error.h"
#include "core/types/limits.h"
#include "core/uploads/manifest.h"
#include "server/store/jobs/uploads.h"

namespace regatta {

grpc::ServerUnaryReactor* FileService::CreateUpload(Context* context, const v1::CreateUploadRequest* request,
                                                    v1::CreateUploadResponse* response) {
  return backend_.Answer(context, __func__, Permission::kRunCode, [=, this](const Caller&) {
    CheckManifest(request->manifest());
    const store::UploadState state = store::CreateUpload(backend_.database, request->manifest());
    response->set_id(state.id);
    response->mutable_missing()->Assign(state.missing.begin(), state.missing.end());
  });
}

grpc::ServerUnaryReactor* FileService::PutBlobs(Context* context, const v1::PutBlobsRequest* request,
                                                v1::PutBlobsResponse* /*response*/) {
  return backend_.Answer(context, __func__, Permission::kRunCode, [=, this](const Caller&) {
    for (const std::string& blob : request->blobs()) {
      if (blob.size() > limits::kBlobBytes) throw Invalid("a blob may have {} bytes", limits::kBlobBytes);
      store::PutBlob(backend_.database, blob);
    }
  });
}

grpc::ServerUnaryReactor* FileService::GetBlob(Context* context, const v1::GetBlobRequest* request,
                                               v1::GetBlobResponse* response) {
  return backend_.Answer(context, __func__, Permission::kBeAnAgent, [=, this](const Caller& caller) {
    response->set_data(store::GetBlob(backend_.database, {caller.credential().agent_id()}, request->attempt(),
                                      request->name()));
  });
}

}  // namespace regatta
