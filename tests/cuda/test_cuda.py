"""The runner on a real GPU. `./dev gpu-check` builds one and runs these.

They need only PyTorch and the standard library, since a machine with a GPU may have nothing else. With
`--device cpu` they run on the CPU, without what only a GPU has.
"""

import json
import math
import os
import random
import struct
import subprocess
import sys
import tempfile
import unittest
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

RUNNER = os.environ.get("REGATTA_TEST_RUNNER")
DEVICE = os.environ.get("REGATTA_TEST_DEVICE", "cuda")
ON_GPU = DEVICE == "cuda"
BRIEFLY = "--seconds=0.3"
# Each way that `mode=tuned` can choose, other than compiling.
WAYS = ["eager", "fused", "fused+channels-last", *(["fused+channels-last+graph"] if ON_GPU else [])]
only_on_gpu = unittest.skipUnless(ON_GPU, "needs a GPU")


class Run:
    def __init__(self, *arguments):
        command = [RUNNER, "run", *map(str, arguments)]
        self.log = subprocess.run(command, capture_output=True, text=True)
        self.events = [json.loads(line) for line in self.log.stdout.splitlines()]
        self.environment = dict(pair for each in self.all("environment") for pair in each.items())
        self.metrics = {
            name: metric["value"] for each in self.all("metrics") for name, metric in each.items()
        }
        self.flags = [flag["name"] for flag in self.all("flag")]
        self.reason = next((failure["reason"] for failure in self.all("failure")), None)

    def all(self, kind):
        return [event[kind] for event in self.events if kind in event]


def write_png(path, side, pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + pixels[row * side * 3 :][: side * 3] for row in range(side))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    )


@unittest.skipUnless(RUNNER, "./dev gpu-check runs these")
class RunnerTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder, self.random = Path(folder.name), random.Random(0)

    def runs(self, common, *points, reasons=(None,)):
        """Makes a run for each point, at the same time. A point is words with spaces between."""
        workload, *settings = common
        start = (workload, f"device={DEVICE}", f"--cache={self.folder}/cache", "--cpus=2", *settings)
        with ThreadPoolExecutor(max(os.cpu_count() // 2, 1)) as pool:
            runs = list(pool.map(lambda point: Run(*start, *point.split()), points or [""]))
        for run in runs:
            assert run.reason in reasons, f"{run.log.args}\n{run.log.stderr[-3000:]}"
            assert (run.log.returncode == 0) == (run.reason is None), f"{run.log.args} crashed"
        return runs

    def assert_alike(self, runs, name, tolerance):
        values = [run.metrics[name] for run in runs]
        assert all(math.isclose(each, values[0], rel_tol=tolerance) for each in values), (name, values)

    def assert_each_way_learns_what_the_cpu_does(self, common, *more):
        runs = self.runs(common, "device=cpu mode=eager", *(f"--tuned-as={way}" for way in WAYS), *more)
        graphs = [run.environment.get("graph") == "CUDA graph" for run in runs[1:]]
        assert graphs == ["graph" in way for way in WAYS] + [ON_GPU] * len(more)
        for name in ("loss", "val_loss"):
            self.assert_alike(runs, name, 5e-3)


class SharingTheDevice(RunnerTest):
    def test_products_pass_their_check_at_each_precision(self):
        gemm = ("gemm", f"n={2048 if ON_GPU else 128}", BRIEFLY)
        runs = self.runs(gemm, "dtype=fp32", "dtype=fp64", "dtype=fp16", "dtype=bf16")
        assert [run.environment.get("timing") for run in runs] == ["windows" if ON_GPU else None] * 4
        capability = torch.cuda.get_device_capability() if ON_GPU else None
        if capability:
            assert runs[0].environment["tf32"] == "off"
            assert ("emulated-precision" in runs[3].flags) == (capability < (8, 0))
        int8, fp8 = self.runs(gemm, "dtype=int8", "dtype=fp8", reasons=(None, "unsupported"))
        assert int8.reason is None or (capability and capability < (8, 0))
        assert (fp8.reason is None) == bool(capability and capability >= (8, 9))

    def test_every_way_of_moving_memory_passes_its_check(self):
        ways = ["copy", "triad", "read", *(["to-device", "to-host"] if ON_GPU else [])]
        for run in self.runs(("bandwidth", BRIEFLY), *(f"op={way}" for way in ways)):
            assert sum(run.all("steps")[0]["work"]) > 0

    def test_inference_passes_its_check_in_each_way(self):
        points = [f"--tuned-as={way}" for way in WAYS] + ["mode=graph"]
        if ON_GPU:
            points += [f"--tuned-as={way} dtype=fp16" for way in WAYS[-2:]]
        self.assert_alike(self.runs(("resnet50-infer", "batch=2", BRIEFLY), *points), "flop_per_item", 1e-6)
        bert = ("transformer-infer", "model=bert-small", "batch=2", BRIEFLY)
        self.assert_alike(self.runs(bert, "mode=compiled", *points), "flop_per_item", 1e-6)

    def test_a_language_model_generates_and_trains_in_each_way(self):
        ways = ["--tuned-as=eager", *(["--tuned-as=fused+graph"] if ON_GPU else [])]
        quants = [
            "none",
            "int8",
            *(["int4"] if not ON_GPU or torch.cuda.get_device_capability() >= (8, 0) else []),
        ]
        generate = ("llm-infer", "prompt=8", "output=4", "batch=2", BRIEFLY)
        for run in self.runs(generate, *(f"{way} quant={quant}" for way in ways for quant in quants)):
            assert run.metrics["prefill_throughput"] > 0
        self.assert_alike(
            self.runs(("llm-train", "length=16", "adapter=lora", BRIEFLY), *ways), "flop_per_item", 1e-6
        )
        self.runs(
            ("llm-infer", "model=llama-3.1-70b", "dtype=fp32", "batch=4096", "mode=eager"),
            reasons=["too-large"],
        )

    def test_mnist_learns_in_each_way_what_the_cpu_does(self):
        for split, count in [("train", 640), ("t10k", 100)]:
            labels = [self.random.randrange(10) for _ in range(count)]
            pixels = [
                255 if i // 56 == y + 2 else self.random.randrange(100) for y in labels for i in range(784)
            ]
            images = struct.pack(">4I", 0x803, count, 28, 28) + bytes(pixels)
            (self.folder / f"{split}-images-idx3-ubyte").write_bytes(images)
            (self.folder / f"{split}-labels-idx1-ubyte").write_bytes(
                struct.pack(">2I", 0x801, count) + bytes(labels)
            )
        mnist = ("mnist-train", f"data={self.folder}", "batch=64", "epochs=1")
        self.assert_each_way_learns_what_the_cpu_does(mnist, "mode=compiled")

    def test_resnet_learns_from_files_in_each_way_what_the_cpu_does(self):
        for split in ("train", "val"):
            for i in range(80):
                write_png(
                    self.folder / "images" / split / str(i % 4) / f"{i}.png", 4, self.random.randbytes(48)
                )
        resnet = ("resnet50-train", f"data={self.folder}/images", "size=64", "epochs=1", "lr=1e-6")
        self.assert_each_way_learns_what_the_cpu_does(resnet)

    def test_bert_learns_the_same_in_each_way(self):
        words = [f"w{i}" for i in range(20)]
        (self.folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *words]))
        for split in ("train", "dev"):
            texts = [self.random.choices(words, k=8) for _ in range(200)]
            rows = [f"{' '.join(text)}\t{words.index(text[0]) % 2}" for text in texts]
            (self.folder / f"{split}.tsv").write_text("\n".join(rows))
        bert = (
            "bert-finetune",
            "model=bert-small",
            f"data={self.folder}",
            f"tokenizer={self.folder}",
            "epochs=1",
        )
        # Each way may draw other masks for dropout.
        runs = self.runs(bert, *(f"--tuned-as={way}" for way in WAYS))
        self.assert_alike(runs, "loss", 0.03)
        self.assert_alike(runs, "val_loss", 0.01)

    def test_a_step_that_no_graph_can_hold_says_so_and_runs_without_one(self):
        for common in [("yolov5s-train", "size=128", "batch=2"), ("mnist-train", "dtype=fp16", "batch=4")]:
            points = ("mode=graph", "--tuned-as=fused")
            graph, fused = self.runs((*common, BRIEFLY), *points, reasons=(None, "unsupported"))
            assert (graph.reason, fused.reason) == ("unsupported", None)

    def test_a_profile_sees_the_operators_of_a_tuned_step(self):
        (run,) = self.runs(("resnet50-infer", "batch=8", "--tuned-as=fused", "--profile=yes", BRIEFLY))
        assert "conv" in run.all("cost_centre")[0]["name"]

    def test_a_saved_model_gives_the_cpus_output(self):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            torch.jit.trace(torch.nn.Linear(64, 64), torch.randn(8, 64)).save(str(self.folder / "model.pt"))
        (run,) = self.runs(("model", f"file={self.folder}/model.pt", "input=f32:8x64", "check=cpu", BRIEFLY))
        assert run.metrics["output_error"] < 1e-5


class AloneOnTheDevice(RunnerTest):
    @only_on_gpu
    def test_a_health_check_finds_no_fault_and_times_every_link(self):
        (run,) = self.runs(["health"])
        print("health:", {name: round(value, 1) for name, value in run.metrics.items()})
        cards = torch.cuda.device_count()
        errors = ["memory_errors", "differing_products", *(f"copy_errors_{i}" for i in range(cards))]
        assert [run.metrics[name] for name in errors] == [0] * len(errors)
        assert run.metrics["memory_tested"] > 0.7 * torch.cuda.get_device_properties(0).total_memory
        assert sum("_link_" in name for name in run.metrics) == cards * (cards + 1) // 2

    @only_on_gpu
    def test_a_tiny_product_is_launch_bound_and_a_large_one_is_not(self):
        for side, flagged in [(32, True), (8192, False)]:
            (run,) = self.runs(("gemm", f"n={side}", "dtype=fp16", "--seconds=0.5"))
            assert ("launch-bound" in run.flags) == flagged, side
            assert len(run.all("steps")[-1]["latencies"]) >= 10

    def test_the_largest_batch_fits_and_twice_as_many_do_not(self):
        size = ("size=2048", "dtype=fp16") if ON_GPU else ("size=64", "memory=0.6")
        resnet = ("resnet50-train", *size, "mode=eager", BRIEFLY)
        (run,) = self.runs(resnet, "batch=max")
        self.runs(resnet, f"batch={2 * int(run.metrics['largest_batch']) + 2}", reasons=("out-of-memory",))
        if peak := run.metrics.get("peak_allocated_memory"):
            assert peak > 0.5 * torch.cuda.get_device_properties(0).total_memory


if __name__ == "__main__":
    unittest.main(testRunner=unittest.TextTestRunner(sys.stdout, verbosity=2))
