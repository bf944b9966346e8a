"""Machines that are not here, as a real agent would find them: stand-in libraries, tools and file trees."""

import os
import subprocess
import sys

from fleet import BIN, BUILD, ROOT, free_address, wait_for

STAND_INS = BUILD / "tests"
DMI = "sys/devices/virtual/dmi/id"

STATISTICS = (
    '"In use system memory (driver)"=0,"Renderer Utilization %"=1,'
    '"Device Utilization %"=95,"In use system memory"=1073741824'
)
IOREG = f"""cat <<'EOF'
+-o AGXAcceleratorG13G_B0  <class AGXAcceleratorG13G_B0>
  "PerformanceStatistics" = {{{STATISTICS}}}
  "model" = "Apple M1"
  "gpu-core-count" = 8
EOF"""

# Half a second in which the CPU took 2 W and the GPU 8 W.
POWER_RECORD = (
    '<?xml version="1.0"?><plist><dict><key>elapsed_ns</key><integer>500000000</integer>'
    "<key>processor</key><dict><key>cpu_energy</key><integer>1000</integer>"
    "<key>gpu_energy</key><integer>4000</integer></dict></dict></plist>"
)

# Index 0 is module 5. Each card draws 100 W, and 10 W more for each step of its module's id.
HL_SMI = """for index in 0 1 2 3 4 5 6 7; do
  module=$(((index + 5) % 8))
  case $2 in
    index,*) echo "$index, 00P1-$index, HL-205, 1.18.0, 32768, $module" ;;
    *) echo "00P1-$index, 60, 32000, $((100 + 10 * module)), 45" ;;
  esac
done"""

AMD_FILES = {
    "device": "0x74a1",
    "gpu_busy_percent": "97",
    "mem_info_vram_used": str(3 << 30),
    "pcie_replay_count": "0",
    "ras/umc_err_count": "ue: 0\nce: 4",
    "ras/xgmi_wafl_err_count": "ue: 0\nce: 0",
    "ras/gpu_vram_bad_pages": "",
    "hwmon/hwmon3/power1_input": "600000000",
    "hwmon/hwmon3/power1_cap": "750000000",
    "hwmon/hwmon3/power1_cap_default": "750000000",
    "hwmon/hwmon3/freq1_input": "1900000000",
    "hwmon/hwmon3/temp2_input": "71000",
    "hwmon/hwmon3/temp2_crit": "100000",
}


class Mimic:
    def __init__(self, fleet, name):
        self.fleet, self.name = fleet, name
        self.folder = fleet.home / "mimics" / name
        self.log = self.folder / "agent.log"
        self.env = {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}", "KUBERNETES_SERVICE_HOST": ""}
        self.options = [
            "--system-root",
            self.folder / "root",
            "--host-lock",
            self.folder / "lock",
            "--state",
            self.folder / "state",
        ]
        self.write("root/.keep", "")

    def write(self, name, text):
        """In one step, since a probe may be reading it."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.folder / "draft"
        draft.write_text(text + "\n")
        draft.chmod(0o755)
        draft.replace(path)
        return self

    def tool(self, name, script):
        return self.write(f"bin/{name}", f"#!/bin/sh\n{script}")

    def gpus(self, header, *rows):
        self.write("gpus.csv", "\n".join([header, *rows]))
        (self.folder / "libnvidia-ml.so.1").symlink_to(STAND_INS / "libnvml_stand_in.so")
        self.env |= {"LD_LIBRARY_PATH": str(self.folder), "NVML_STAND_IN": str(self.folder / "gpus.csv")}
        return self

    def amd_gpus(self, count):
        """MI300Xs behind a port each, after a processor's own small GPU."""
        nodes = "root/sys/class/kfd/kfd/topology/nodes"
        self.write(f"{nodes}/0/properties", "cpu_cores_count 96\nsimd_count 0")
        for card in range(count + 1):
            port = f"root/sys/devices/pci0000:00/0000:00:0{card}.0"
            device = f"{port}/0000:0{card}:00.0"
            properties = f"simd_count 1216\ndrm_render_minor {128 + card}\nunique_id {card and 0xF0 + card}"
            self.write(f"{nodes}/{card + 1}/properties", properties)
            for folder in (port, device):
                self.write(f"{folder}/current_link_width", "16").write(
                    f"{folder}/current_link_speed", "32.0 GT/s PCIe"
                )
            for file, text in AMD_FILES.items():
                self.write(f"{device}/{file}", text)
            self.write(f"{device}/mem_info_vram_total", str((192 << 30) if card else (512 << 20)))
            link = self.folder / f"root/sys/class/drm/renderD{128 + card}/device"
            link.parent.mkdir(parents=True)
            link.symlink_to(self.folder / device)
        return self

    def container_engine(self, name):
        self.env["ENGINE_LOG"] = str(self.folder / "engine.log")
        return self.tool(name, f'exec {sys.executable} {ROOT}/tests/stand_ins/container_engine.py "$@"')

    def nitro(self, instance):
        return self.write(f"root/{DMI}/board_asset_tag", "i-0123").write(f"root/{DMI}/product_name", instance)

    def apple(self, powermetrics=f"while printf '%s\\0' '{POWER_RECORD}'; do sleep 0.1; done"):
        return self.tool("ioreg", IOREG).tool("powermetrics", powermetrics).tool("sudo", 'shift; exec "$@"')

    def tpu_vm(self):
        self.write(f"root/{DMI}/product_name", "Google Compute Engine")
        for slot, device in [(3, "0x0042"), (4, "0x0027"), (5, "0x0027"), (6, "0x0027"), (7, "0x0027")]:
            for file, text in [("vendor", "0x1ae0"), ("device", device), ("subsystem_device", "0x004e")]:
                self.write(f"root/sys/bus/pci/devices/0000:00:0{slot}.0/{file}", text)
        self.env["TPU_RUNTIME_METRICS_PORTS"] = free_address().split(":")[1]
        return self

    def environment(self):
        own = {
            name: value
            for name, value in self.fleet.env.items()
            if not name.endswith(("_VISIBLE_DEVICES", "_VISIBLE_MODULES"))
        }
        return own | self.env

    def agent(self, *arguments, **options):
        """Runs one of the agent's own commands to its end."""
        command = [BIN / "regatta-agent", "--name", self.name, *self.options, *arguments]
        return subprocess.run(
            command, env=self.environment(), capture_output=True, text=True, timeout=120, **options
        )

    def start(self, *options):
        server = self.fleet.json("status")["server"]
        command = [
            BIN / "regatta-agent",
            "--server",
            server,
            "--name",
            self.name,
            "--allow",
            "commands",
            *self.options,
            *options,
        ]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=self.environment(), stderr=log)
        self.fleet.children.append(self.process)
        wait_for(lambda: self.name in self.fleet.online())
        return self

    def run(self, script, *options, **more):
        return self.fleet.run(
            "command", "--on", f"name={self.name}", *options, "--", "sh", "-c", script, **more
        )

    def warnings(self):
        return [line for line in self.log.read_text().splitlines() if " probe: " in line]
