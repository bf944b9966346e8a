description: YOLOv5s training at 16 images a card, on one card and on eight, and the time of an epoch of COCO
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
    devices: [cuda]
    params: {dtype: fp16, devices: 8, batch: 128, epoch_size: coco}
    smoke: {batch: 8, size: 64}
  - workload: yolov5s-train
    devices: [hpu]
    params: {dtype: bf16, devices: 8, batch: 128, epoch_size: coco}
    smoke: {batch: 8, size: 64}
  - workload: yolov5s-train
    devices: [cpu]
    params: {batch: 16, epoch_size: coco}
    smoke: {batch: 2, size: 64}
  # Larger points, which fill an accelerator.
  - workload: yolov5s-train
    devices: [cuda]
    params: {dtype: fp16, batch: 48, epoch_size: coco}
    smoke: {batch: 2, size: 64}
  - workload: yolov5s-train
    devices: [hpu, xla]
    params: {dtype: bf16, batch: 48, epoch_size: coco}
    smoke: {batch: 2, size: 64}
