description: Ten epochs of MNIST on each CPU and GPU, with the learning curves
benchmarks:
  - workload: mnist-train
    devices: [cpu, cuda, mps]
    params: {data: mnist, epochs: 10}
    smoke: {data: synthetic}
