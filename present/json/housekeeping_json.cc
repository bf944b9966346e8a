#include "present/json/json.h"
#include "present/json/json_parts.h"

namespace regatta {

std::string WebhooksJson(std::span<const v1::Webhook> webhooks, const std::string& new_secret) {
  const auto webhook_json = [](const v1::Webhook& webhook) -> Json {
    return {{"name", webhook.name()},
            {"url", webhook.url()},
            {"format", webhook.format()},
            {"events", Array(webhook.events())},
            {"paused", webhook.paused()},
            {"waiting", webhook.waiting()},
            {"dropped", webhook.dropped()},
            {"delivered_at", TimeJson(webhook.delivered_at())},
            {"error", If(!webhook.error().empty(), webhook.error())}};
  };
  Json json = {{"webhooks", Array(webhooks, webhook_json)}};
  if (!new_secret.empty()) json["secret"] = new_secret;
  return Dump(json);
}

std::string KeptFilesJson(JobId job, std::span<const v1::KeptFile> files,
                          std::span<const std::string> written) {
  Json listed = Json::array();
  for (std::size_t i = 0; i < files.size(); ++i) {
    listed.push_back({{"run", IdJson(files[i].run_id())},
                      {"path", files[i].path()},
                      {"bytes", files[i].size()},
                      {"file", i < written.size() ? Json(written[i]) : Json()}});
  }
  return Dump({{"job", IdJson(job.value)}, {"files", listed}});
}

std::string DeletedJobJson(JobId job) { return Dump({{"job", IdJson(job.value)}, {"deleted", true}}); }

std::string PruneJson(const PruneSummary& summary) {
  return Dump({{"dry_run", summary.dry_run},
               {"jobs", summary.jobs},
               {"runs", summary.runs},
               {"raw_data_jobs", summary.raw_data_jobs},
               {"upload_bytes", summary.upload_bytes},
               {"kept", summary.kept},
               {"job_ids", Array(summary.job_ids, IdJson)}});
}

}  // namespace regatta
