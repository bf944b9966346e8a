description: Ten epochs of MNIST on each CPU and GPU, eager and as a graph, with the learning curves
benchmarks:
  - workload: mnist-train
    devices: [cpu, cuda, mps]
    params: {data: mnist, epochs: 10, mode: [eager, graph]}
    smoke: {data: synthetic}
  # A larger point, which fills an accelerator.
  - workload: mnist-train
    devices: [cuda, mps]
    params: {data: mnist, epochs: 10, batch: 2000}
    smoke: {data: synthetic}
