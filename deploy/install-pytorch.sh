#!/bin/bash
# Prints a Python whose PyTorch can use this machine's accelerator: one that the machine has, or else one that
# this installs with pip in a new virtual environment. Everything else that it says goes to standard error.
#   install-pytorch.sh FOLDER
set -euo pipefail
folder=$1
packages=(torch numpy)
# A product is computed, since a build without code for this GPU still says that CUDA is available.
on_gpu='torch.ones(2, 2, device="cuda").mm(torch.ones(2, 2, device="cuda")).cpu()'

fail() {
  echo "$*" >&2
  exit 1
}

# Whether a PCI device has a vendor's id and a value of another attribute, as in `class` and 0x03.
has_device() {
  local device
  for device in /sys/bus/pci/devices/*; do
    if grep -qs "^$1" "$device/vendor" && grep -qsE "^($3)" "$device/$2"; then return; fi
  done
  return 1
}

# A Slurm job that asked for no GPU sees the driver, and no device.
gpus=$(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>&1) || true
if [[ $gpus =~ ^([0-9]+)\.[0-9.]+,\ ([0-9]+)\.([0-9]) ]]; then
  accelerator="NVIDIA GPU" check=$on_gpu
  # Later releases are built for CUDA 13, which needs driver 580 and has no code for a V100.
  if ((BASH_REMATCH[1] < 580 || BASH_REMATCH[2] * 10 + BASH_REMATCH[3] < 75)); then packages=(torch==2.8.0 numpy); fi
elif [[ $gpus != *"No devices were found"* ]] && has_device 0x10de class 0x03; then
  fail "this machine has an NVIDIA GPU but no driver that works, so use an image that has one"
elif [[ -e /dev/kfd ]]; then
  accelerator="AMD GPU" check=$on_gpu packages=()
elif has_device 0x1da3 class 0x; then
  accelerator=Gaudi check='import habana_frameworks.torch' packages=()
elif has_device 0x1ae0 device '0x00(27|5e|62|63|6f|76)'; then
  accelerator=TPU check='import torch_xla' packages=(torch==2.8.0 'torch_xla[tpu]==2.8.0' numpy)
else
  accelerator=CPU check=pass
fi

suits() { "$1" -c "import torch; assert torch.__version__ >= (2, 6); $check" >&2; }

for python in python3 /opt/pytorch/bin/python /opt/conda/bin/python; do
  if suits "$python" 2>/dev/null; then
    command -v "$python"
    exit
  fi
done
((${#packages[@]})) || fail "no Python here has a PyTorch for this $accelerator, so use its vendor's image"
echo "Installing ${packages[*]} for this $accelerator" >&2
python3 -m venv "$folder" >&2
"$folder/bin/pip" install --quiet --no-cache-dir "${packages[@]}" transformers >&2
suits "$folder/bin/python" || fail "the PyTorch that pip installed cannot use this $accelerator"
echo "$folder/bin/python"
