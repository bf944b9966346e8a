description: ResNet-50 training over the batch size, in mixed precision on accelerators
duration: 30s
benchmarks:
  - workload: resnet50-train
    devices: [cuda, mps]
    params: {dtype: fp16, devices: [1, 4], batch: 32..1024:x2}
    smoke: {devices: 1, batch: [2, 4], size: 64}
  - workload: resnet50-train
    devices: [xla, hpu]
    params: {dtype: bf16, devices: [1, 4], batch: 32..1024:x2}
    smoke: {devices: 1, batch: [2, 4], size: 64}
  - workload: resnet50-train
    devices: [cpu]
    params: {batch: 32}
    smoke: {batch: [2, 4], size: 64}
