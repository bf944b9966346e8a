#include "core/rentals/provider.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/durations.h"
#include "base/origin.h"
#include "base/suggest.h"
#include "core/rentals/providers/provider_kind.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

// The canonical spelling of a setting's value.
std::string CompleteSetting(const std::string& key, const std::string& value) {
  if (key == "spot" || key == "health" || key == "exclusive") {
    bool chosen = false;
    if (!absl::SimpleAtob(value, &chosen)) throw Invalid("it takes yes or no, not '{}'", value);
    return chosen ? "yes" : "no";
  }
  if (key == "network") {
    const std::vector<std::string> networks = {"public", "private", "loopback"};
    std::string network = absl::AsciiStrToLower(value);
    if (std::ranges::count(networks, network) == 0)
      throw Invalid("unknown network '{}'; {}", value, Suggest(value, networks));
    return network;
  }
  if (key == "max_time") {
    if (ParseDuration(value) < std::chrono::minutes(1)) throw Invalid("it must be a minute at least");
    return value;
  }
  if (key == "python" || key == "runner" || key == "output") {
    static const RE2 kPath(R"(/[^\x00-\x1f]{1,255})");
    if (!RE2::FullMatch(value, kPath))
      throw Invalid("it takes a whole path on the rented machine, not '{}'", value);
    return value;
  }
  // The AWS CLI would read a value that starts with file:// from the server's disk.
  static const RE2 kWord(R"([\w\[(][\w.:/@+&|*()\[\]-]{0,255})");
  if (!RE2::FullMatch(value, kWord) || absl::StrContains(value, "://"))
    throw Invalid("it takes one name or id, without spaces or commas, not '{}'", value);
  return value;
}

void AddProviderSetting(const std::string& name, const std::string& value, v1::Provider& provider) {
  const ProviderKind& kind = FindProviderKind(provider.kind());
  const std::size_t colon = name.rfind(':');
  const std::string key = absl::StrReplaceAll(absl::AsciiStrToLower(name.substr(colon + 1)), {{"-", "_"}});
  std::vector<std::string> keys = kind.account_keys;
  keys.emplace_back("network");
  const bool is_for_all_types = std::ranges::count(keys, key) > 0;
  keys.insert(keys.end(), kind.keys.begin(), kind.keys.end());
  keys.insert(keys.end(), {"python", "runner", "health", "max_time"});
  if (std::ranges::count(keys, key) == 0)
    throw Invalid("a provider of the kind {} has no setting '{}'; {}", kind.name, key, Suggest(key, keys));
  if (colon != std::string::npos && is_for_all_types)
    throw Invalid("{} is the same for all of a provider's types; add another provider", key);
  const std::string prefix =
      colon == std::string::npos ? "" : FindMachineType(provider, name.substr(0, colon)) + ":";
  if (!provider.mutable_settings()
           ->insert({prefix + key, At(key, [&] { return CompleteSetting(key, value); })})
           .second)
    throw Invalid("{}{} is given twice", prefix, key);
}

void AddMachineType(const std::string& type, v1::Provider& provider) {
  static const RE2 kType(R"([A-Za-z0-9][\w.-]{0,37})");
  if (!RE2::FullMatch(type, kType))
    throw Invalid("a type takes up to 38 letters, digits, '-', '_' and '.', unlike '{}'", type);
  const std::string spelt = provider.kind() == "ec2" ? absl::AsciiStrToLower(type) : type;
  if (provider.kind() == "ec2" && spelt.starts_with("mac"))
    throw Invalid("{} cannot be rented, since EC2 bills a Mac's host for a day at least", type);
  if (std::ranges::none_of(provider.types(),
                           [&](const auto& each) { return absl::EqualsIgnoreCase(each, type); }))
    provider.add_types(spelt);
}

}  // namespace

v1::Provider CompleteProvider(const v1::Provider& given) {
  static const RE2 kName("[a-z0-9][a-z0-9_-]{0,19}");
  if (given.ByteSizeLong() > limits::kProviderBytes)
    throw Invalid("a provider's types and settings may have {} bytes", limits::kProviderBytes);
  v1::Provider provider;
  provider.set_name(absl::AsciiStrToLower(given.name()));
  if (!RE2::FullMatch(provider.name(), kName))
    throw Invalid("a provider's name takes up to 20 letters, digits, '-' and '_', unlike '{}'", given.name());
  const ProviderKind& kind = FindProviderKind(absl::AsciiStrToLower(given.kind()));
  provider.set_kind(kind.name);
  if (std::isnan(given.monthly_cap()) || given.monthly_cap() < 0 || given.monthly_cap() > limits::kMostUsd)
    throw Invalid("a monthly cap takes 0 to {} USD, not {}", limits::kMostUsd, given.monthly_cap());
  provider.set_monthly_cap(given.monthly_cap());
  for (const std::string& type : given.types()) AddMachineType(type, provider);
  if (provider.types().empty()) throw Invalid("name the types of machine that may be rented");
  for (const auto& [name, value] : given.settings()) AddProviderSetting(name, value, provider);
  for (const std::string& type : provider.types()) {
    const Params settings = SettingsFor(provider, type);
    for (const std::string& key : kind.required_keys) {
      if (!settings.contains(key)) throw Invalid("{} needs the setting {}=…", type, key);
    }
  }
  for (const std::string& allowed : given.allowed()) {
    if (allowed != "commands" && allowed != "models" && allowed != "endpoints")
      throw Invalid("--allow takes commands, models and endpoints, not '{}'", allowed);
    if (std::ranges::count(provider.allowed(), allowed) == 0) provider.add_allowed(allowed);
  }
  return provider;
}

std::string FindMachineType(const v1::Provider& provider, const std::string& type) {
  for (const std::string& each : provider.types()) {
    if (absl::EqualsIgnoreCase(each, type)) return each;
  }
  throw Invalid("{} does not rent '{}'; {}", provider.name(), type,
                Suggest(type, {provider.types().begin(), provider.types().end()}));
}

Params SettingsFor(const v1::Provider& provider, const std::string& type) {
  Params settings;
  for (const auto& [name, value] : provider.settings()) {
    if (!absl::StrContains(name, ':')) settings.insert({name, value});
    if (name.starts_with(type + ":")) settings[name.substr(type.size() + 1)] = value;
  }
  return settings;
}

bool ListsSameMachines(const v1::Provider& a, const v1::Provider& b) {
  return a.kind() == b.kind() &&
         std::ranges::all_of(FindProviderKind(a.kind()).account_keys, [&](const std::string& key) {
           return Lookup(a.settings(), key) == Lookup(b.settings(), key);
         });
}

std::chrono::seconds LongestRental(const Params& settings) {
  if (!settings.contains("max_time")) return std::chrono::hours(6);
  return std::chrono::floor<std::chrono::seconds>(ParseDuration(settings.at("max_time")));
}

std::string NetworkOf(const v1::Provider& provider) {
  if (provider.settings().contains("network")) return provider.settings().at("network");
  return FindProviderKind(provider.kind()).is_cloud ? "public" : "private";
}

}  // namespace regatta
