#!/bin/bash
# Prints the lines that a Gaudi machine needs in /etc/regatta/agent.env, and nothing on any other machine.
# Intel sets them in a login profile, which systemd does not read, and their values differ between its releases.
profile=/etc/profile.d/habanalabs.sh
[[ -e $profile ]] || exit 0
# shellcheck source=/dev/null
source "$profile" >&2
for name in GC_KERNEL_PATH HABANA_SCAL_BIN_PATH HABANA_PLUGINS_LIB_PATH; do
  [[ -z ${!name} ]] || echo "$name=${!name}"
done
# The agent's user may be unable to write to Intel's folder. regatta-agent.service makes this one for it.
echo HABANA_LOGS=/var/log/regatta
