"""How a rented machine chooses its PyTorch, with stand-ins for its devices, its Python and pip."""

import subprocess

import pytest
from fleet import ROOT

from tests.stand_ins.cloud.programs import write_program


def choose(folder, nvidia_smi="exit 9", pci=None, has_torch=False):
    script = (ROOT / "deploy" / "install-pytorch.sh").read_text()
    for path in ("/sys/bus/pci/", "/dev/kfd", "/opt/"):
        script = script.replace(path, f"{folder}{path}")
    write_program(folder / "script", script)
    write_program(folder / "bin/nvidia-smi", nvidia_smi)
    write_program(folder / "bin/python3", f'[ "$1" = -m ] || exit {0 if has_torch else 1}')
    write_program(folder / "venv/bin/pip", 'echo "pip $*"')
    write_program(folder / "venv/bin/python", "")
    device = folder / "sys/bus/pci/devices/0000:00:04.0"
    device.mkdir(parents=True)
    for name, value in (pci or {}).items():
        (device / name).write_text(value + "\n")
    environment = {"PATH": f"{folder}/bin:/usr/bin:/bin"}
    return subprocess.run(
        [folder / "script", folder / "venv"], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("machine", "packages"),
    [
        ({}, "torch numpy"),
        ({"nvidia_smi": "echo 580.65.06, 9.0"}, "torch numpy"),
        ({"nvidia_smi": "echo 580.65.06, 7.0"}, "torch==2.8.0 numpy"),
        ({"nvidia_smi": "echo 535.183.01, 8.0; echo 535.183.01, 8.0"}, "torch==2.8.0 numpy"),
        ({"pci": {"vendor": "0x1ae0", "device": "0x0063"}}, "torch==2.8.0 torch_xla[tpu]==2.8.0 numpy"),
        ({"pci": {"vendor": "0x1ae0", "device": "0x0042"}}, "torch numpy"),  # Google's network card.
    ],
)
def test_it_installs_a_pytorch_that_suits_the_accelerator(tmp_path, machine, packages):
    done = choose(tmp_path, **machine)
    assert done.stdout == f"{tmp_path}/venv/bin/python\n"
    assert f"--no-cache-dir {packages} transformers" in done.stderr


def test_it_takes_the_images_own_pytorch_first(tmp_path):
    done = choose(tmp_path, nvidia_smi="echo 580.65.06, 9.0", has_torch=True)
    assert (done.stdout, done.stderr) == (f"{tmp_path}/bin/python3\n", "")


@pytest.mark.parametrize(
    ("vendor", "kind", "message"),
    [("0x10de", "0x030200", "no driver"), ("0x1da3", "0x120000", "vendor's image")],
)
def test_it_refuses_an_accelerator_that_it_cannot_make_work(tmp_path, vendor, kind, message):
    done = choose(tmp_path, pci={"vendor": vendor, "class": kind})
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
