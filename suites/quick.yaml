description: A first look at a machine, in under a minute
duration: 2s
benchmarks:
  - workload: gemm
    params: {n: [256, 768, 2048]}
  - workload: bandwidth
    params: {op: [copy, triad]}
  - workload: mnist-train
  - workload: resnet50-infer
    params: {batch: 2}
  - workload: transformer-infer
    params: {model: bert-small, batch: 4}
