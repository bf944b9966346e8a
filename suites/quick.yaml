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
  - workload: llm-infer
    params: {model: smollm2-135m, prompt: 32, output: 32}
    smoke: {prompt: 8, output: 4}
  # Larger points, which fill an accelerator.
  - workload: gemm
    devices: [cuda, mps]
    params: {n: 8192, dtype: [fp32, fp16]}
    smoke: {n: 256}
  - workload: gemm
    devices: [hpu, xla]
    params: {n: 8192, dtype: [fp32, bf16]}
    smoke: {n: 256}
  - workload: resnet50-infer
    devices: [cuda, mps]
    params: {batch: 128, dtype: fp16}
    smoke: {batch: 2, size: 64}
  - workload: resnet50-infer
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
