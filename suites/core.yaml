description: One point of each workload, three times, for nightly use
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
