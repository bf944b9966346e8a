description: A first look at a machine, in under a minute
duration: 2s
benchmarks:
  - workload: gemm
    params:
      n: [256, 768, 2048]
  - workload: mnist-train
    params:
      batch: [32, 128]
