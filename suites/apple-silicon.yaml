description: How matrix products scale over cores, and a 12-layer encoder with its cost centres
benchmarks:
  - workload: gemm
    devices: [cpu]
    params: {n: 768, workers: [1, 2, 4, 8, 12, 16]}
    smoke: {n: 256, workers: [1, 2]}
  - workload: transformer-infer
    devices: [cpu, cuda, mps]
    params: {model: bert-base, window: 128, stride: 96}
    smoke: {model: bert-small, batch: 1}
    profile: true
  # Larger points, which fill an accelerator.
  - workload: gemm
    devices: [cuda, mps]
    params: {n: 8192}
    smoke: {n: 256}
  - workload: transformer-infer
    devices: [cuda, mps]
    params: {model: bert-base, window: 128, stride: 96, batch: 128}
    smoke: {model: bert-small, batch: 1}
