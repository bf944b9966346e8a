"""The agent declares the parts of NVML that it uses. This holds them to NVIDIA's own header."""

import re
import subprocess

from downloads import unpacked_wheel
from fleet import ROOT

WHEEL = ("nvidia-nvml-dev==13.5.79", "1c4e467a0dec3473e64be10574d7101e02aa0ff9acf3e3cca865792a3fb98cff")


def test_constants_layouts_and_signatures_are_those_of_nvml_h():
    (header,) = unpacked_wheel(*WHEEL).rglob("nvml.h")
    checks = ROOT / "tests/parity/nvml_declarations.txt"
    compile_only = ["c++", "-std=c++20", "-fsyntax-only", "-w", "-x", "c++"]
    subprocess.run([*compile_only, f"-I{ROOT}", f"-I{header.parent}", checks], check=True)

    probes = "".join(file.read_text() for file in (ROOT / "agent/probes").rglob("*.cc"))
    called = set(re.findall(r'"(nvml[A-Z]\w+)"', probes))
    assert called == set(re.findall(r"^CALL\((\w+)", checks.read_text(), re.MULTILINE))
