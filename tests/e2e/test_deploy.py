"""The scripts of deploy/, with stand-ins for the machine that they would set up."""

import configparser
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import types

import pytest
import yaml
from fleet import ROOT

DEPLOY = ROOT / "deploy"
CLOUD_INIT = (DEPLOY / "cloud-init" / "aws.yaml").read_text()
GAUDI = {
    "GC_KERNEL_PATH": "/gaudi/libtpc_kernels.so",
    "HABANA_SCAL_BIN_PATH": "/gaudi/engines_fw",
    "HABANA_PLUGINS_LIB_PATH": "/gaudi/plugins",
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def unit(*texts):
    parsed = configparser.ConfigParser(interpolation=None)
    for text in texts:
        parsed.read_string(text)
    return parsed


class Instance:
    """A new cloud machine, with a folder for its root. Only the programs given here are on its PATH."""

    def __init__(self, root):
        self.root = root
        self.stand_in("bin/curl", f'while [ "$1" != --output ]; do shift; done; cp {root}/archive "$2"')
        self.stand_in("bin/runuser", 'shift 3; exec "$@"')
        self.stand_in("bin/install", 'shift 5; mkdir -p "$@"')
        self.stand_in("build/bin/regatta-agent", f"env >{root}/seen")
        for name in ("apt-get", "shutdown", "systemctl"):
            self.stand_in(f"bin/{name}")
        for name in ("cp", "env", "gzip", "mkdir", "tar"):
            (root / "bin" / name).symlink_to(shutil.which(name))
        for name in ("install-build-tools.sh", "systemd/gaudi-variables.sh", "systemd/regatta-agent.service"):
            write(root / "build/share/regatta/deploy" / name, self.rooted((DEPLOY / name).read_text()))
        with tarfile.open(root / "archive", "w:gz") as archive:
            archive.add(root / "build", "regatta-agent")
        (root / "opt").mkdir()

    def rooted(self, text):
        return re.sub(r"(?<![\w/])/(etc|opt|var)\b", rf"{self.root}/\1", text)

    def stand_in(self, path, body=""):
        name = path.rsplit("/")[-1]
        log = f'echo {name} "$@" >>{self.root}/log; case "{name} $1" in "$FAILING"*) exit 1; esac'
        write(self.root / path, f"#!/bin/sh\n{log}\n{body}\n")

    def boot(self, failing="nothing"):
        """Returns the commands that ran."""
        config = yaml.safe_load(self.rooted(CLOUD_INIT))
        for file in config["write_files"]:
            write(self.root / file["path"], file["content"])
        environment = {"PATH": self.root / "bin", "FAILING": failing}
        subprocess.run(["/bin/sh", "-c", "\n".join(config["runcmd"])], env=environment, check=False)
        return (self.root / "log").read_text().splitlines()

    def variables(self, path):
        return dict(line.split("=", 1) for line in (self.root / path).read_text().splitlines() if "=" in line)


def test_a_machine_that_is_set_up_starts_its_agent_and_stays_on(tmp_path):
    instance = Instance(tmp_path)
    first, *_, start, last = commands = instance.boot()
    assert (first, last) == ("shutdown --poweroff +60", "shutdown -c")
    assert start == "systemctl enable --now --no-block regatta-agent"
    assert "systemctl poweroff" not in commands
    assert list(instance.variables("etc/regatta/agent.env")) == ["OPTIONS"]


@pytest.mark.parametrize("step", ["curl", "apt-get", "install", "regatta-agent", "systemctl enable"])
def test_a_machine_powers_off_when_a_step_of_its_set_up_fails(tmp_path, step):
    *_, failed, last = Instance(tmp_path).boot(failing=step)
    assert failed.startswith(step)
    assert last == "systemctl poweroff"


def test_a_machine_powers_off_when_its_download_is_cut_short(tmp_path):
    instance = Instance(tmp_path)
    os.truncate(tmp_path / "archive", 200)
    assert instance.boot()[-1] == "systemctl poweroff"


def test_a_machine_powers_off_however_its_agent_ends():
    (drop_in,) = [
        each for each in yaml.safe_load(CLOUD_INIT)["write_files"] if each["path"].endswith(".conf")
    ]
    merged = unit((DEPLOY / "systemd" / "regatta-agent.service").read_text(), drop_in["content"])
    assert merged["Unit"]["OnSuccess"] == merged["Unit"]["OnFailure"] == "poweroff.target"
    # With any finite interval, an agent that fails slowly enough would restart for ever.
    assert merged["Unit"]["StartLimitIntervalSec"] == "infinity"


def test_a_gaudi_machine_gives_intels_variables_and_a_log_folder_to_the_build_and_the_service(tmp_path):
    instance = Instance(tmp_path)
    profile = GAUDI | {"HABANA_LOGS": "/gaudi/logs", "PYTHONPATH": "$PYTHONPATH:/gaudi"}
    write(tmp_path / "etc/profile.d/habanalabs.sh", "".join(f"export {k}={v}\n" for k, v in profile.items()))
    commands = instance.boot()
    service = unit((tmp_path / "etc/systemd/system/regatta-agent.service").read_text())["Service"]
    logs = f"{tmp_path}/var/log/{service['LogsDirectory']}"
    for path in ("seen", service["EnvironmentFile"].lstrip("-")):
        assert instance.variables(path).items() >= (GAUDI | {"HABANA_LOGS": logs}).items()
    assert any(each.startswith("install -d -o regatta") and logs in each for each in commands)


def test_agents_may_pin_as_much_memory_as_nccl_needs(tmp_path):
    service = unit((DEPLOY / "systemd" / "regatta-agent.service").read_text())["Service"]
    assert service["LimitMEMLOCK"] == "infinity"
    write(tmp_path / "regatta-agent", "#!/bin/bash\nulimit -S -l; ulimit -H -l\n")
    job = {"PATH": tmp_path, "HOME": tmp_path, "SLURM_JOB_ID": "1", "SLURM_JOB_PARTITION": "gpu"}
    command = ["/bin/bash", "-c", 'ulimit -S -l 0; source "$0"', DEPLOY / "slurm" / "agent.sbatch"]
    soft, hard = subprocess.run(command, env=job, capture_output=True, check=True).stdout.split()
    assert soft == hard


def run_notebook(monkeypatch, edit=str):
    """Returns the agent's last command and the files that were downloaded."""
    commands, downloads = [], []
    colab = types.SimpleNamespace(
        files=types.SimpleNamespace(upload=lambda: ["agent.tar.gz"], download=downloads.append),
        userdata={"REGATTA_TOKEN": "secret"},
    )
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    monkeypatch.setenv("REGATTA_TOKEN", "")
    cells = json.loads((DEPLOY / "colab" / "agent.ipynb").read_text())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    exec(re.sub(r"(?m)^( *)!(.*)", r"\1shell(f'''\2 ''')", edit(code)), {"shell": commands.append})
    return commands[-1].split()[1:], downloads


def test_the_notebook_joins_a_fleet_only_when_asked(monkeypatch):
    command, downloads = run_notebook(monkeypatch)
    assert (command[0], command[-2:]) == ("run", ["-o", *downloads])
    assert (ROOT / "suites" / command[2].strip('"')).with_suffix(".yaml").exists()
    command, downloads = run_notebook(monkeypatch, lambda code: code.replace("= False", "= True"))
    assert (command[0], downloads, os.environ["REGATTA_TOKEN"]) == ("join", [], "secret")
