#include "cli/stack/stack.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fcntl.h>
#include <google/protobuf/util/time_util.h>
#include <sys/file.h>

#include <algorithm>
#include <csignal>

#include "cli/client/client.h"
#include "cli/stack/backups.h"
#include "core/access/access.h"
#include "core/types/labels.h"
#include "rpc/address.h"
#include "rpc/endpoint_rules.h"
#include "spec/secret_options.h"
#include "system/files.h"
#include "system/home.h"
#include "system/ports.h"
#include "system/program.h"

namespace regatta {
namespace {

std::string Loopback(int port) { return fmt::format("127.0.0.1:{}", port); }

// Keeps `up` and `down` of one home from running at once.
Descriptor Lock(const std::filesystem::path& home) {
  Descriptor lock = Open(home, O_RDONLY);
  if (flock(lock.get(), LOCK_EX) != 0) throw SystemError("lock " + home.string());
  return lock;
}

template <typename Question>
bool Answers(const Question& question) {
  try {
    return question();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kUnavailable) throw;
    return false;
  }
}

// Returns whether anything changed. The agent starts in another folder, so its key files get absolute paths.
bool ChangeEndpoints(const StackChanges& changes, StackConfig& config) {
  if (!changes.endpoints && !changes.endpoint_keys) return false;
  const EndpointRules rules = EndpointRules::Parse(changes.endpoints.value_or(config.endpoints),
                                                   changes.endpoint_keys.value_or(config.endpoint_keys));
  if (std::ranges::count(changes.allowed.value_or(config.allowed), "endpoints") == 0)
    throw Invalid("--endpoint and --endpoint-key go with --allow endpoints");
  std::vector<std::string> keys;
  keys.reserve(rules.keys.size());
  for (const EndpointRules::Key& key : rules.keys)
    keys.push_back(
        fmt::format("{}{}={}", key.allows_plain_http ? "http://" : "", key.address, key.file.string()));
  const bool changed = rules.addresses != config.endpoints || keys != config.endpoint_keys;
  config.endpoints = rules.addresses;
  config.endpoint_keys = keys;
  return changed;
}

// Checks that they can be read. The agent starts in another folder, so their files get absolute paths.
std::vector<std::string> SecretSources(std::vector<std::string> sources) {
  ReadSecrets(sources);
  for (std::string& source : sources) {
    if (const std::size_t equals = source.find('='); equals != std::string::npos)
      source = source.substr(0, equals + 1) +
               std::filesystem::absolute(ExpandHome(source.substr(equals + 1))).string();
  }
  return sources;
}

void AddAgentOptions(const StackConfig& config, std::vector<std::string>& argv) {
  if (!config.name.empty()) argv.push_back("--name=" + config.name);
  for (const std::string& label : config.labels) argv.push_back("--label=" + label);
  for (const std::string& kind : config.allowed) argv.push_back("--allow=" + kind);
  if (!config.run_as.empty()) argv.push_back("--run-as=" + config.run_as);
  for (const std::string& address : config.endpoints) argv.push_back("--endpoint=" + address);
  for (const std::string& source : config.secrets) argv.push_back("--secret=" + source);
  for (const std::string& key : config.endpoint_keys) argv.push_back("--endpoint-key=" + key);
}

}  // namespace

Stack::Stack(std::filesystem::path home)
    : home_(std::move(home)),
      config_file_(home_ / "stack.json"),
      postgres_(home_, Daemon(home_ / "run", "postgres")),
      server_(home_ / "run", "server"),
      agent_(home_ / "run", "agent") {}

void Stack::Up(const StackChanges& changes) const {
  if (changes.name) ParseLabels({"name=" + *changes.name});
  if (changes.labels) ParseLabels(*changes.labels);
  for (const std::string& address : {changes.listen.value_or(""), changes.advertise.value_or("")}) {
    if (!address.empty()) ParseAddresses(address);
  }
  // These variables would point the stack's programs at another server.
  for (const char* name : {"REGATTA_TOKEN", "REGATTA_TOKEN_FILE", "REGATTA_ADVERTISE", "REGATTA_WEB_URL"})
    unsetenv(name);
  std::filesystem::create_directories(home_ / "run");
  const Descriptor lock = Lock(home_);
  const StackConfig config = Prepare(changes);

  // An agent that died with its server still counts as online, so only a heartbeat after this time shows that
  // it is up.
  const auto since = server_.pid() && agent_.pid() ? google::protobuf::Timestamp()
                                                   : google::protobuf::util::TimeUtil::GetCurrentTime();
  const auto agent_has_joined = [&] {
    return Answers([&] {
      return std::ranges::any_of(Client(Owner()).ListAgents(""), [&](const v1::Agent& agent) {
        return agent.id() == OwnAgentId() && agent.online() && agent.last_seen_at() >= since;
      });
    });
  };

  StartServer(config);
  if (!agent_.pid()) {
    Launch launch{.argv = {SiblingProgram("regatta-agent"), "--server", Loopback(config.server_port),
                           "--state", home_ / "agent"}};
    AddAgentOptions(config, launch.argv);
    agent_.Start(std::move(launch));
  }
  agent_.AwaitReady(agent_has_joined);
}

void Stack::StartServer(const StackConfig& config) const {
  if (!postgres_.daemon().pid()) postgres_.Start(config.postgres_port);
  if (!server_.pid()) {
    Launch launch{.argv = ServerCommand(config)};
    if (!config.listen.empty()) launch.argv.push_back("--listen=tls://" + config.listen);
    if (!config.listen.empty() && !config.advertise.empty())
      launch.argv.push_back("--advertise=" + config.advertise);
    if (!config.web_url.empty()) launch.argv.push_back("--web-url=" + config.web_url);
    server_.Start(std::move(launch));
  }
  server_.AwaitReady([&] { return Answers([&] { return LetsOwnerIn(config); }); });
}

void Stack::BackUp(const std::string& file) const {
  if (!postgres_.daemon().pid()) throw Unavailable("the local stack is down; start it with `regatta up`");
  BackUpDatabase(Inspect().database_url, file);
}

std::string Stack::Restore(const std::string& file, bool overwrite) const {
  if (!ReadFile(file, 1)) throw Invalid("{}", SystemError("read " + file).what());
  ReadSecrets(StackConfig::Load(config_file_).secrets);  // The agent could not start again without them.
  Up({});
  Client before(Owner());
  // The restore would refuse this too, but only after the stack had been stopped for it.
  if (!overwrite && (!before.ListJobs({}).empty() || !before.ListSchedules("").empty()))
    throw Invalid(
        "a restore replaces everything, and there are jobs or schedules here; add --yes to go ahead");
  const std::vector<v1::Agent> fleet = before.ListAgents("");
  const v1::Agent own = *std::ranges::find(fleet, OwnAgentId(), &v1::Agent::id);

  std::string replaced;
  std::exception_ptr failure;
  try {
    const Descriptor lock = Lock(home_);
    agent_.Stop(SIGTERM);
    server_.Stop(SIGTERM);
    RestoreDatabase(Inspect().database_url, file, overwrite);
    StartServer(StackConfig::Load(config_file_));
    Client after(Owner());
    for (const v1::Agent& agent : after.ListAgents("")) {
      if (agent.id() == own.id() || !absl::EqualsIgnoreCase(agent.name(), own.name())) continue;
      after.RemoveAgent(replaced = agent.name());
    }
  } catch (const Error&) {
    failure = std::current_exception();
  }
  try {
    Up({});
  } catch (const Error& error) {
    if (!failure) throw Failed("{} was restored, but {}", file, error.what());
  }
  if (failure) std::rethrow_exception(failure);
  return replaced;
}

std::string Stack::OwnAgentId() const {
  return AgentIdOf(absl::StripAsciiWhitespace(ReadFile(home_ / "agent" / "identity").value_or(""))).value;
}

// Applies the changes to the saved configuration, and stops any program that was started with different
// settings.
StackConfig Stack::Prepare(const StackChanges& changes) const {
  StackConfig config = StackConfig::Load(config_file_);
  const bool endpoints_changed = ChangeEndpoints(changes, config);
  if (changes.secrets) config.secrets = SecretSources(*changes.secrets);
  if (config.server_port == 0) {
    StopAll();
    // Only the usual home takes the usual ports, so that stacks which start side by side do not race for
    // them.
    if (EnvironmentVariable("REGATTA_HOME").empty()) {
      config.server_port = kDefaultPort;
      config.metrics_port = kDefaultMetricsPort;
    }
  }
  if (changes.listen.value_or(config.listen) != config.listen ||
      changes.advertise.value_or(config.advertise) != config.advertise ||
      changes.web_url.value_or(config.web_url) != config.web_url) {
    server_.Stop(SIGTERM);
    config.listen = changes.listen.value_or(config.listen);
    config.advertise = changes.advertise.value_or(config.advertise);
    config.web_url = changes.web_url.value_or(config.web_url);
  }
  if (!config.listen.empty() && Address(config.listen).port == config.server_port) config.server_port = 0;
  if (!postgres_.daemon().pid() && MoveIfTaken(config.postgres_port)) server_.Stop(SIGTERM);
  if (!server_.pid()) {
    MoveIfTaken(config.metrics_port);
    if (MoveIfTaken(config.server_port)) agent_.Stop(SIGTERM);
  }
  if (changes.name.value_or(config.name) != config.name ||
      changes.labels.value_or(config.labels) != config.labels ||
      changes.allowed.value_or(config.allowed) != config.allowed || endpoints_changed || changes.secrets ||
      changes.run_as.value_or(config.run_as) != config.run_as) {
    agent_.Stop(SIGTERM);
    config.name = changes.name.value_or(config.name);
    config.labels = changes.labels.value_or(config.labels);
    config.allowed = changes.allowed.value_or(config.allowed);
    config.run_as = changes.run_as.value_or(config.run_as);
  }
  config.Save(config_file_);
  return config;
}

std::vector<std::string> Stack::ServerCommand(const StackConfig& config) const {
  return {
      SiblingProgram("regatta-server"), "--database-url",   postgres_.Url(config.postgres_port), "--listen",
      Loopback(config.server_port),     "--metrics-listen", Loopback(config.metrics_port)};
}

// Whether the server accepts the owner's credential. A new one is made at the first start, and whenever the
// database no longer has it.
bool Stack::LetsOwnerIn(const StackConfig& config) const {
  try {
    Client(Owner()).GetCaller();
    Owner().Save(OwnersTokenFile());  // The port may have changed.
    return true;
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kUnknownCaller) throw;
  }
  Launch launch{.argv = ServerCommand(config)};
  launch.argv.insert(launch.argv.end(), {"token", "--role=admin", "--allow-code", "--allow-rent",
                                         "--name=owner", "--ttl=never", "--output", OwnersTokenFile()});
  Daemon(home_ / "run", "token").RunStep(std::move(launch));
  return false;
}

Endpoint Stack::Owner() const {
  Endpoint owner = Endpoint::Load(OwnersTokenFile()).value_or(Endpoint());
  owner.address = Loopback(StackConfig::Load(config_file_).server_port);
  return owner;
}

void Stack::Down() const {
  if (!std::filesystem::exists(home_)) return;
  const Descriptor lock = Lock(home_);
  StopAll();
  if (StackConfig config = StackConfig::Load(config_file_);
      !config.allowed.empty() || !config.run_as.empty() || !config.endpoints.empty() ||
      !config.endpoint_keys.empty() || !config.secrets.empty()) {
    config.secrets.clear();
    config.endpoints.clear();
    config.endpoint_keys.clear();
    config.run_as.clear();
    config.allowed.clear();
    config.Save(config_file_);
  }
}

void Stack::StopAll() const {
  // The agent stops first, so that it can still hand its run back to the server.
  agent_.Stop(SIGTERM);
  server_.Stop(SIGTERM);
  postgres_.Stop();
}

StackState Stack::Inspect() const {
  StackState state{
      .postgres_pid = postgres_.daemon().pid(), .server_pid = server_.pid(), .agent_pid = agent_.pid()};
  if (const StackConfig config = StackConfig::Load(config_file_); config.server_port != 0) {
    state.server = Loopback(config.server_port);
    state.listen = config.listen;
    state.metrics_url = fmt::format("http://{}/metrics", Loopback(config.metrics_port));
    state.database_url = postgres_.Url(config.postgres_port);
  }
  return state;
}

}  // namespace regatta
