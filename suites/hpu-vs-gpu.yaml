description: YOLOv5s training with one card's share of a batch of 128, and the time of an epoch of COCO
duration: 30s
benchmarks:
  - workload: yolov5s-train
    devices: [cuda, mps]
    params: {dtype: fp16, batch: 16, epoch_size: coco}
    smoke: {batch: 2, size: 64}
  - workload: yolov5s-train
    devices: [hpu, xla]
    params: {dtype: bf16, batch: 16, epoch_size: coco}
    smoke: {batch: 2, size: 64}
  - workload: yolov5s-train
    devices: [cpu]
    params: {batch: 16, epoch_size: coco}
    smoke: {batch: 2, size: 64}
