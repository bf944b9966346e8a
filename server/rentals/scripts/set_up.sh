# shellcheck shell=bash disable=SC2154
# Sets a rented machine up, and runs its agent. server/rentals/setup_script.cc sets the variables.
# The machine is known to reach only the port of the server's API, so curl makes gRPC calls to that.

work=$(mktemp -d "${TMPDIR:-/var/tmp}/regatta.XXXXXX")
cd "$work" || exit
touch log
agent=(regatta-agent/bin/regatta-agent --state "$work/state" "${agent_options[@]}")
as_user=()

# The server ends the machine once it has the report, and Slurm's SIGTERM must not cut the deleting short.
finish() {
  set +e
  trap '' TERM
  ((is_cloud)) || rm -rf state regatta-agent
  tries=3 report failed
  cat log >&2
  cd / && rm -rf "$work"
  ((!is_cloud)) || end_machine
}

bytes() { printf '%b' "$(printf '\\x%02x' "$@")"; }

# Prints the field of Protobuf's that has this number, with the last 8 KiB of the input.
field() {
  local size
  tail -c 8192 >field
  size=$(wc -c <field)
  bytes $(($1 << 3 | 2)) $((size & 127 | 128)) $((size >> 7))
  cat field
}

# Calls a method of RentalService with the message in the file `request`, and leaves the answer in `answer`.
# It keeps trying while no server answers, as during a restart.
call() {
  local size address route try
  size=$(wc -c <request)
  { bytes 0 0 0 $((size >> 8)) $((size & 255)) && cat request; } >frame
  printf 'authorization: Bearer %s\ncontent-type: application/grpc\nte: trailers\n' "${token##*/}" >headers
  for ((try = 0; try < ${tries:-300}; try++)); do
    for address in "${addresses[@]}"; do
      route=("$scheme://$address/regatta.v1.RentalService/$1")
      [[ -z $tls_name ]] || route=(--connect-to "::$address" "https://$tls_name/regatta.v1.RentalService/$1")
      : >answer
      : >status
      curl --silent --show-error --connect-timeout 10 --speed-limit 1 --speed-time 60 "${curl_options[@]}" \
        --header @headers --data-binary @frame --dump-header status --output answer "${route[@]}" &&
        [[ -s answer ]] && return
      # Any answer but "unavailable" and "too many calls" is final.
      if grep -E '^grpc-status: [0-9]+' status | grep -qvE ': (0|8|14)\b'; then return 1; fi
    done
    sleep 2
  done
  return 1
}

report() {
  { printf %s "$1" | field 1 && field 2 <log; } >request
  call ReportSetup
}

fail() {
  echo "$*" >>log
  exit 1
}

download_agent() {
  local architecture size digest
  architecture=$(uname -m)
  read -r size digest <<<"${archives[$architecture]:-}"
  [[ -n $size ]] || fail "the server has no agent for $architecture, only for ${!archives[*]}"
  printf %s "$architecture" | field 1 >request
  call GetAgentArchive 2>>log || fail "the server did not give the agent's archive"
  tail -c "$size" answer >agent.tar.gz
  [[ $(sha256sum <agent.tar.gz) == "$digest  -" ]] || fail "the agent's archive does not have the digest $digest"
  tar -xzf agent.tar.gz --no-same-owner >>log 2>&1
}

# Users' code then cannot stop the machine's timer. The folder stays root's, since root runs what is in it.
make_user() {
  id regatta >/dev/null 2>&1 || useradd --system --create-home regatta
  for group in video render; do
    if getent group "$group" >/dev/null; then usermod --append --groups "$group" regatta; fi
  done
  chmod 755 "$work"
  chown -R regatta state
  mapfile -t gaudi < <(regatta-agent/share/regatta/deploy/systemd/gaudi-variables.sh)
  as_user=(runuser -u regatta -- env "${gaudi[@]}" "HABANA_LOGS=$work/state")
}

join() {
  local try status
  for ((try = 0; try < 300; try++)); do
    status=0
    REGATTA_TOKEN=$token "${as_user[@]}" "${agent[@]}" join --no-start >joined 2>&1 || status=$?
    if ((status != 3)) || grep -qE 'spent|revoked' joined; then break; fi
    sleep 2
  done
  cat joined >>log
  ((status == 0))
  read -r token <state/credential
}

install_runtime() {
  local deploy=regatta-agent/share/regatta/deploy
  if ((is_cloud)); then $deploy/install-build-tools.sh python3-venv python3-dev; fi
  [[ -n $python ]] || python=$("${as_user[@]}" $deploy/install-pytorch.sh "$work/state/venv")
  "${as_user[@]}" "${agent[@]}" runtime add rented --python "$python" && return
  # The agent's own advice names a file that is about to be deleted.
  grep -q 'the runner did not build' log || exit
  local cause
  cause=$(grep -m 1 -oE 'Could NOT find \w+' log) || true
  fail "the runner did not build${cause:+ ($cause)}. Give the machine the packages of deploy/install-build-tools.sh, or the provider a runner=PATH"
}

umask 022
if [[ -n $authority ]]; then
  echo "$authority" >authority.pem
  curl_options+=(--cacert authority.pem)
fi
trap finish EXIT
trap 'exit 143' TERM
# NCCL pins much memory.
ulimit -l unlimited 2>/dev/null || ulimit -S -l hard

report booting
download_agent
mkdir -m 700 state
echo "$identity" >state/identity
if ((is_cloud)); then make_user >>log 2>&1; fi
report joining
join
if [[ -n $runner ]]; then
  report installing
  "${as_user[@]}" "${agent[@]}" runtime add rented --runner "$runner" >>log 2>&1
elif ((needs_runtime)); then
  report installing
  install_runtime >>log 2>&1
fi
if ((checks_health)); then
  report checking
  "${as_user[@]}" "${agent[@]}" health --allow-unknown >>log 2>&1
fi
report starting
"${as_user[@]}" "${agent[@]}" >>log 2>&1
