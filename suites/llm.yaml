description: Language models, from a small one on a CPU to 8B parameters on an accelerator
benchmarks:
  # The rates that the models' shares are measured against.
  - workload: bandwidth
    params: {op: read, mib: 1024}
    smoke: {mib: 16}
  - workload: gemm
    devices: [cpu]
    params: {n: 2048}
    smoke: {n: 256}
  - workload: gemm
    devices: [cpu]
    params: {n: 1024, dtype: bf16}
    smoke: {n: 64}
  - workload: gemm
    devices: [cuda, mps, hpu, xla]
    params: {n: 8192, dtype: bf16}
    smoke: {n: 64}
  # The same small points on every machine.
  - workload: llm-infer
    params: {model: smollm2-135m, prompt: [128, 512], batch: [1, 8]}
    smoke: {prompt: 8, output: 4, batch: 2}
  - workload: llm-infer
    devices: [cpu, cuda, mps]
    params: {model: smollm2-135m, quant: [int8, int4]}
    smoke: {prompt: 8, output: 4}
  - workload: llm-train
    params: {model: smollm2-135m, length: 256, adapter: [none, lora]}
    smoke: {length: 8, adapter: lora}
  # Larger points. One that does not fit is skipped, with the memory that it needs.
  - workload: llm-infer
    devices: [cuda, mps, hpu, xla]
    params: {model: llama-3.1-8b, prompt: [512, 2048], batch: [1, 8, 32]}
    smoke: {model: smollm2-135m, prompt: 8, output: 4, batch: 1}
  - workload: llm-infer
    devices: [cuda, mps]
    params: {model: llama-3.1-8b, quant: int4}
    smoke: {model: smollm2-135m, prompt: 8, output: 4}
  - workload: llm-train
    devices: [cuda, hpu, xla]
    params: {model: llama-3.2-1b, length: 2048, dtype: bf16, adapter: [none, lora]}
    smoke: {model: smollm2-135m, length: 8, adapter: lora}
