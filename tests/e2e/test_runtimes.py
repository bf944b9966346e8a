import subprocess
import sys

from fleet import BIN, QUICK, wait_for


def runtime(fleet, *arguments):
    return subprocess.run(
        [BIN / "regatta-agent", "runtime", *arguments], env=fleet.env, capture_output=True, text=True
    )


def test_a_runner_is_built_against_another_pythons_pytorch(solo):
    added = runtime(solo, "add", "other", "--python", sys.executable)
    assert added.returncode == 0, added.stderr
    wait_for(lambda: "other" in solo.json("agents")["agents"][0]["runtimes"])
    assert solo.run(*QUICK, "runtime=other", "device=lazy")["state"] == "succeeded"
    library = next((solo.home / "agent" / "runtimes" / "other").glob("*/lib/libregatta_runner.*"))
    loaded = subprocess.run(["ldd", library], capture_output=True, text=True).stdout
    assert f"libtorch_cpu.so => {sys.prefix}" in loaded


def test_a_python_or_a_folder_without_pytorch_adds_nothing(solo, tmp_path):
    assert "not a Python that has PyTorch" in runtime(solo, "add", "none", "--python", "false").stderr
    assert "PyTorch 2.6 or later" in runtime(solo, "add", "none", "--libtorch", tmp_path).stderr
    assert "none" not in runtime(solo, "list").stdout


def test_a_pytorch_without_code_for_the_gpu_is_refused_with_the_build_to_take(solo, tmp_path):
    runner = tmp_path / "regatta-runner"
    runner.write_text(f"""#!/bin/sh
[ "$1" = describe ] && exec {BIN}/regatta-runner describe
echo 'error: CUDA error: no kernel image is available for execution on the device' >&2
exit 1""")
    runner.chmod(0o755)
    assert "cu126" in runtime(solo, "add", "volta", "--runner", runner).stderr
    assert "volta" not in runtime(solo, "list").stdout
