# shellcheck shell=bash disable=SC2154
# Comes first on a cloud's machine, where the script runs as root. It makes sure that the machine powers off
# at its deadline, when the script ends for any reason, and after a reboot, which the agent would not survive.

end_machine() { poweroff; }
trap end_machine EXIT

# The machine's clock may be wrong, so it never gets more than its whole time.
seconds_left=$((deadline - $(date +%s)))
((seconds_left < seconds)) || seconds_left=$seconds
((seconds_left > 0)) || exit 1
shutdown --poweroff "+$(((seconds_left + 59) / 60))"

mkdir -p /var/lib/cloud/scripts/per-boot
printf '#!/bin/sh\npoweroff\n' >/var/lib/cloud/scripts/per-boot/regatta-power-off
chmod +x /var/lib/cloud/scripts/per-boot/regatta-power-off
