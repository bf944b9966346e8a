## template: jinja
#cloud-config
# For p3, p4d and dl1, on an Ubuntu image that has the driver and PyTorch 2.9 or later. Fill in the three values.
# The machine powers off after 30 minutes without work.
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
runcmd:
  - |
    set -eu
    archive=ARCHIVE_URL
    python=PYTHON # Such as /opt/pytorch/bin/python on a p3 or p4d, or python3 on a dl1.
    curl --fail --silent --show-error --location "$archive" | tar -xz -C /opt
    deploy=/opt/regatta-agent/share/regatta/deploy
    $deploy/install-build-tools.sh
    install -d -o regatta -g regatta /var/lib/regatta
    runuser -u regatta -- env REGATTA_HOME=/var/lib/regatta /opt/regatta-agent/bin/regatta-agent runtime add image --python $python
    cp $deploy/systemd/regatta-agent.service /etc/systemd/system/
    systemctl enable --now --no-block regatta-agent
