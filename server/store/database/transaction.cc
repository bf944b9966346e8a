#include "server/store/database/transaction.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/json_util.h>
#include <spdlog/spdlog.h>

#include <ranges>
#include <set>

#include "base/error.h"

namespace regatta::store {

std::string ToJson(const google::protobuf::Message& message) {
  std::string json;
  const absl::Status status = google::protobuf::util::MessageToJsonString(
      message, &json, {.always_print_fields_with_no_presence = true, .preserve_proto_field_names = true});
  if (!status.ok()) throw Invalid("cannot store a {}: {}", message.GetTypeName(), status.message());
  return json;
}

void FromJson(std::string_view json, google::protobuf::Message& message) {
  const absl::Status status =
      google::protobuf::util::JsonStringToMessage(json, &message, {.ignore_unknown_fields = true});
  if (!status.ok()) throw Failed("cannot read a stored {}: {}", message.GetTypeName(), status.message());
}

std::string ReadBytes(const pqxx::field_ref& field) {
  const auto bytes = field.as<pqxx::bytes>();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::vector<std::int64_t> ReadIds(const pqxx::result& rows) {
  std::vector<std::int64_t> ids;
  for (const auto row : rows) ids.push_back(row[0].as<std::int64_t>());
  return ids;
}

Transaction::Transaction(Connection& connection, Unit unit) : connection_(connection) {
  if (unit == Unit::kBody) {
    work_ = std::make_unique<pqxx::work>(connection.link());
  } else {
    work_ = std::make_unique<pqxx::nontransaction>(connection.link());
  }
}

bool Transaction::TryFromJson(std::string_view json, google::protobuf::Message& message) {
  try {
    FromJson(json, message);
    return true;
  } catch (const Error& error) {
    spdlog::error("left out of a list: {}", error.what());
    return false;
  }
}

std::optional<std::string> Transaction::Try(std::string_view what, const std::function<void()>& part) {
  work_->exec("SAVEPOINT part");
  std::optional<std::string> fault;
  try {
    part();
  } catch (const pqxx::sql_error& error) {
    // These classes are about the connection, the transaction or the database's state, and may pass.
    const std::set<std::string_view> passing = {"", "08", "25", "40", "53", "55", "57", "58"};
    if (passing.contains(std::string_view(error.sqlstate()).substr(0, 2))) throw;
    fault = error.what();
  } catch (const Error& error) {
    fault = error.what();
  }
  if (fault) {
    fault = fault->substr(0, fault->find('\n'));
    spdlog::error("cannot {}: {}", what, *fault);
    work_->exec("ROLLBACK TO part");
  }
  work_->exec("RELEASE part");
  return fault;
}

void Transaction::Append(pqxx::params& params, std::int64_t number) { params.append(std::to_string(number)); }

void Transaction::Append(pqxx::params& params, const std::string& text) {
  // libpq would end the text there.
  if (text.find('\0') != std::string::npos) throw Invalid("text cannot hold a NUL character");
  params.append(text);
}

void Transaction::Append(pqxx::params& params, std::span<const std::int64_t> ids) {
  params.append(fmt::format("{{{}}}", fmt::join(ids, ",")));
}

void Transaction::Append(pqxx::params& params, const std::vector<std::string>& texts) {
  const pqxx::conversion_context utf8{pqxx::encoding_group::ascii_safe};
  Append(params, pqxx::to_string(texts, utf8));
}

void Transaction::Append(pqxx::params& params, Bytes bytes) { params.append(pqxx::binary_cast(bytes.data)); }

void Transaction::Append(pqxx::params& params, std::chrono::milliseconds duration) {
  params.append(fmt::format("{} milliseconds", duration.count()));
}

void Transaction::Append(pqxx::params& params, const google::protobuf::Message& message) {
  params.append(ToJson(message));
}

void Transaction::Append(pqxx::params& params, const std::vector<AgentId>& agents) {
  params.append(fmt::format("{{{}}}", fmt::join(agents | std::views::transform(&AgentId::value), ",")));
}

}  // namespace regatta::store
