#include "present/text/access_view.h"

#include "present/text/table.h"
#include "present/text/units.h"

namespace regatta {
std::string RenderCredentials(std::span<const v1::Credential> credentials, const Screen& screen) {
  Table table;
  for (const v1::Credential& each : credentials) {
    table.StartRow();
    table.SetNumber("id", std::to_string(each.id()));
    table.Set("name", {each.name()});
    table.Set("role", {each.role() + (each.may_run_code() ? ", with code" : "") +
                       (each.may_rent() ? ", with renting" : "")});
    table.Set("state", {each.state(), each.state() == "valid" ? Tone::kGood : Tone::kFaint});
    table.SetNumber("uses left", each.has_uses_left() ? std::to_string(each.uses_left()) : "");
    table.SetNumber("from token", each.token_id() > 0 ? std::to_string(each.token_id()) : "");
    table.Set("made", {FormatTime(each.created_at())});
    table.Set("expires", {each.has_expires_at() ? FormatTime(each.expires_at()) : ""});
  }
  return table.Render(screen);
}

std::string RenderAudit(std::span<const v1::AuditEntry> entries, const Screen& screen) {
  Table table;
  for (const v1::AuditEntry& entry : entries) {
    table.StartRow();
    table.Set("when", {FormatTime(entry.at())});
    table.Set("who", {entry.actor()});
    table.Set("from", {entry.peer(), Tone::kFaint});
    table.Set("did", {entry.action(), entry.action() == "denied" ? Tone::kWarning : Tone::kPlain});
    table.Set("#detail", {entry.detail()});
  }
  return table.Render(screen);
}

}  // namespace regatta
