#include "server/api/file_service.h"

#include "base/error.h"
#include "core/types/limits.h"
#include "core/uploads/manifest.h"
#include "server/store/jobs/uploads.h"
#include "server/store/results/kept_files.h"

namespace regatta {

std::unique_ptr<UnaryService> MakeFileService(const Backend& backend) {
  auto service = std::make_unique<UnaryService>(backend);

  service->Add<v1::CreateUploadRequest, v1::CreateUploadResponse>(
      Permission::kRunCode,
      [&backend](const Caller&, const v1::CreateUploadRequest& request, v1::CreateUploadResponse& response) {
        CheckManifest(request.manifest());
        const store::UploadState state = store::CreateUpload(backend.database, request.manifest());
        response.set_id(state.id);
        response.mutable_missing()->Assign(state.missing.begin(), state.missing.end());
      });

  service->Add<v1::PutBlobsRequest, v1::PutBlobsResponse>(
      Permission::kRunCode,
      [&backend](const Caller&, const v1::PutBlobsRequest& request, v1::PutBlobsResponse&) {
        for (const std::string& blob : request.blobs()) {
          if (blob.size() > limits::kBlobBytes) throw Invalid("a blob may have {} bytes", limits::kBlobBytes);
          store::PutBlob(backend.database, blob);
        }
      });

  service->Add<v1::GetBlobRequest, v1::GetBlobResponse>(
      Permission::kBeAnAgent,
      [&backend](const Caller& caller, const v1::GetBlobRequest& request, v1::GetBlobResponse& response) {
        response.set_data(store::GetBlob(backend.database, {caller.credential().agent_id()},
                                         request.attempt(), request.name()));
      });

  service->Add<v1::ListKeptFilesRequest, v1::ListKeptFilesResponse>(
      Permission::kView, [&backend](const Caller&, const v1::ListKeptFilesRequest& request,
                                    v1::ListKeptFilesResponse& response) {
        const std::vector<v1::KeptFile> files =
            store::ListKeptFiles(backend.database, {request.job_id()}, {request.after_run_id()});
        response.mutable_files()->Assign(files.begin(), files.end());
      });

  service->Add<v1::GetKeptFileRequest, v1::GetKeptFileResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::GetKeptFileRequest& request, v1::GetKeptFileResponse& response) {
        response.set_data(store::GetKeptFile(backend.database, {request.run_id()}, request.path()));
      });
  return service;
}

}  // namespace regatta
