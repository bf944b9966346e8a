description: Each workload three times, with larger points on accelerators, for nightly use
repeat: 3
benchmarks:
  - workload: gemm
    params: {n: 2048}
    smoke: {n: 256}
  - workload: gemm
    devices: [cuda, mps]
    params: {n: 8192, dtype: fp16}
    smoke: {n: 256}
  - workload: bandwidth
    params: {op: triad}
    smoke: {mib: 16}
  - workload: bandwidth
    devices: [cuda]
    params: {op: [to-device, to-host]}
  - workload: mnist-train
  - workload: resnet50-infer
    params: {batch: 16}
    smoke: {batch: 2, size: 64}
  - workload: resnet50-train
    params: {batch: 16}
    smoke: {batch: 2, size: 64}
  - workload: transformer-infer
    params: {model: bert-base, batch: 8}
    smoke: {model: bert-small, batch: 1}
  - workload: bert-finetune
    params: {model: bert-small, batch: 16}
    smoke: {batch: 2, length: 16}
  - workload: yolov5s-train
    params: {batch: 8}
    smoke: {batch: 2, size: 64}
  # Larger points, which fill an accelerator.
  - workload: gemm
    devices: [cuda, mps, hpu, xla]
    params: {n: 8192}
    smoke: {n: 256}
  - workload: gemm
    devices: [hpu, xla]
    params: {n: 8192, dtype: bf16}
    smoke: {n: 256}
  - workload: mnist-train
    devices: [cuda, mps, hpu, xla]
    params: {batch: 4000}
    smoke: {batch: 128}
  - workload: resnet50-infer
    devices: [cuda, mps]
    params: {batch: 256, dtype: fp16}
    smoke: {batch: 2, size: 64}
  - workload: resnet50-infer
    devices: [hpu, xla]
    params: {batch: 256, dtype: bf16}
    smoke: {batch: 2, size: 64}
  - workload: resnet50-train
    devices: [cuda]
    params: {batch: 128, dtype: fp16}
    smoke: {batch: 2, size: 64}
  - workload: resnet50-train
    devices: [mps]
    params: {batch: 64, dtype: fp16}
    smoke: {batch: 2, size: 64}
  - workload: resnet50-train
    devices: [hpu, xla]
    params: {batch: 128, dtype: bf16}
    smoke: {batch: 2, size: 64}
  - workload: transformer-infer
    devices: [cuda, mps]
    params: {model: bert-base, batch: 128, dtype: fp16}
    smoke: {model: bert-small, batch: 1}
  - workload: transformer-infer
    devices: [hpu, xla]
    params: {model: bert-base, batch: 128, dtype: bf16}
    smoke: {model: bert-small, batch: 1}
  - workload: bert-finetune
    devices: [cuda, mps]
    params: {model: bert-small, batch: 256, dtype: fp16}
    smoke: {batch: 2, length: 16}
  - workload: bert-finetune
    devices: [hpu, xla]
    params: {model: bert-small, batch: 256, dtype: bf16}
    smoke: {batch: 2, length: 16}
  - workload: yolov5s-train
    devices: [cuda]
    params: {batch: 32, dtype: fp16}
    smoke: {batch: 2, size: 64}
  - workload: yolov5s-train
    devices: [hpu, xla]
    params: {batch: 32, dtype: bf16}
    smoke: {batch: 2, size: 64}
