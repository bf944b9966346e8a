import subprocess

import pytest
import yaml
from fleet import ROOT


def test_a_micromamba_download_with_the_wrong_checksum_is_never_run(tmp_path):
    # Stands in for a network that delivers something else.
    curl = tmp_path / "curl"
    curl.write_text(
        f'#!/bin/sh\nwhile [ "$1" != --output ]; do shift; done\necho "touch {tmp_path}/ran" >"$2"\n'
    )
    curl.chmod(0o755)
    environment = {"PATH": f"{tmp_path}:/usr/bin:/bin", "REGATTA_DEV_CACHE": str(tmp_path / "cache")}
    result = subprocess.run([ROOT / "dev", "exec", "true"], env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "does not have the expected checksum" in result.stderr
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [curl]


def pretend(folder, machine, script):
    """Runs a script as if on that machine. Returns what the installer was asked for, by environment."""
    programs = {
        "uname": f"echo {machine}",
        "micromamba": f'cat "$6" >>{folder}/asked; echo --- >>{folder}/asked; mkdir -p "$4"',
    }
    for name, body in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    environment = {"PATH": f"{folder}:/usr/bin:/bin", "REGATTA_DEV_CACHE": str(folder / "cache")}
    command = ["bash", "-euc", f"source tools/environments.sh; {script}"]
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    files = yaml.safe_load_all((folder / "asked").read_text())
    return {file["name"]: file["dependencies"] for file in files if file}


def pins(environments, package):
    """The specification of the package in each environment that has one."""
    return {
        name: each
        for name, needs in environments.items()
        for each in needs
        if isinstance(each, str) and each.split("=")[0] == package
    }


@pytest.mark.parametrize(
    ("machine", "variant"), [("Darwin arm64", "*_accelerate"), ("Linux aarch64", "*openblas")]
)
def test_every_environment_with_pytorch_gets_the_platforms_math_library(tmp_path, machine, variant):
    asked = pretend(tmp_path, machine, 'for each in environment.yml tools/*.yml; do add_tools "$each"; done')
    assert "regatta" in pins(asked, "pytorch")
    assert pins(asked, "libblas") == dict.fromkeys(pins(asked, "pytorch"), f"libblas=*={variant}")


@pytest.mark.parametrize("machine", ["Darwin arm64", "Linux aarch64", "Linux x86_64"])
def test_the_tests_ask_for_prometheus_only_where_it_is_built(tmp_path, machine):
    asked = pretend(tmp_path, machine, "add_test_tools")
    assert pins(asked, "pytest")
    assert bool(pins(asked, "prometheus")) == machine.endswith("x86_64")


def test_solving_for_a_mac_asks_for_what_a_mac_would_install(tmp_path):
    asked = pretend(tmp_path, "Linux x86_64", "tools/solve_environments.sh osx-arm64")
    assert pins(asked, "libblas")["regatta"] == "libblas=*=*_accelerate"
    assert pins(asked, "pytest")
    assert not pins(asked, "prometheus")
