## template: jinja
#cloud-config
# For p3, p4d and dl1, on Ubuntu 22.04 or later with the driver and PyTorch. Fill in TOKEN, ARCHIVE_URL and PYTHON.
#
#   p4d  AWS's Deep Learning image with the "OSS Nvidia Driver". PYTHON is /opt/pytorch/bin/python.
#   p3   An image of your own, since that one cannot drive a V100. It needs NVIDIA's proprietary driver, release 580
#        or earlier, and a PyTorch that is built for CUDA 12.6 (cu126).
#   dl1  An image with Gaudi release 1.21 and its PyTorch 2.6. PYTHON is python3.
#
# The machine powers off after 30 minutes without work, and when its set-up or its agent fails. Launch it with
# `--instance-initiated-shutdown-behavior terminate`, or it only stops and its disks go on being billed.
users:
  - default
  - {name: regatta, system: true, homedir: /var/lib/regatta, shell: /usr/sbin/nologin}
write_files:
  - path: /etc/regatta/token
    permissions: "0600"
    content: TOKEN
  # A p3 does not tell its type, which its price goes by.
  - path: /etc/regatta/agent.env
    content: |
      OPTIONS=--ephemeral --exit-when-idle 30m --label instance={{ ds.meta_data.instance_type }} --peer-address {{ ds.meta_data.local_ipv4 }}
  - path: /etc/systemd/system/regatta-agent.service.d/power-off.conf
    content: |
      [Unit]
      OnSuccess=poweroff.target
      OnFailure=poweroff.target
      StartLimitIntervalSec=infinity
      StartLimitBurst=5
      StartLimitAction=poweroff
      [Service]
      # Without this, systemd 254 and later would power off at the first failure instead of restarting.
      RestartMode=direct
runcmd:
  - |
    set -eu
    trap '[ $? = 0 ] || systemctl poweroff' EXIT
    shutdown --poweroff +60 # In case a step hangs.
    archive='ARCHIVE_URL'
    python='PYTHON'
    curl --fail --silent --show-error --location --retry 3 --output /opt/regatta-agent.tar.gz "$archive"
    tar -xzf /opt/regatta-agent.tar.gz -C /opt
    deploy=/opt/regatta-agent/share/regatta/deploy
    $deploy/install-build-tools.sh
    install -d -o regatta -g regatta /var/lib/regatta /var/log/regatta
    gaudi=$($deploy/systemd/gaudi-variables.sh)
    echo "$gaudi" >>/etc/regatta/agent.env
    runuser -u regatta -- env $gaudi REGATTA_HOME=/var/lib/regatta \
      /opt/regatta-agent/bin/regatta-agent runtime add image --python "$python"
    cp $deploy/systemd/regatta-agent.service /etc/systemd/system/
    systemctl enable --now --no-block regatta-agent
    shutdown -c
