description: Fine-tuning Small BERT on each CPU and GPU, with the time of an epoch of IMDB
duration: 30s
benchmarks:
  - workload: bert-finetune
    devices: [cpu, cuda, mps]
    params: {model: bert-small, batch: 32, epoch_size: imdb}
    smoke: {batch: 2, length: 16}
  # A larger point, which fills an accelerator.
  - workload: bert-finetune
    devices: [cuda, mps]
    params: {model: bert-small, batch: 128, epoch_size: imdb}
    smoke: {batch: 2, length: 16}
