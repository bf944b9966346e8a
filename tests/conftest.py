import os
import random

import pytest
from fleet import Fleet, write_idx

# Tests run side by side, and a thread that spins while it waits would take another test's core.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

LONGEST_FILES = [
    "models",
    "parity",
    "user_models",
    "language_models",
    "decoder",
    "runtimes",
    "training",
    "hosted_devices",
    "modes",
    "chaos",
    "slurm",
    "rental_chaos",
    "renting",
    "rental_failures",
]


def pytest_collection_modifyitems(items):
    """Starts the longest files first, so that the workers finish together."""
    places = {f"test_{name}.py": place for place, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A stack with the agents `one` and `two`, shared by the tests of a file."""
    with Fleet(tmp_path_factory.mktemp("pair")) as fleet:
        fleet.two = fleet.start_agent("two", "--label", "room=lab")
        yield fleet


@pytest.fixture(scope="module")
def solo(tmp_path_factory):
    """A stack with one agent, shared by the tests of a file."""
    with Fleet(tmp_path_factory.mktemp("solo")) as fleet:
        yield fleet


@pytest.fixture(scope="module")
def trusting(tmp_path_factory):
    """A stack whose agent runs commands and models, shared by the tests of a file."""
    with Fleet(tmp_path_factory.mktemp("trusting"), lease="6s", allow="commands,models") as fleet:
        yield fleet


@pytest.fixture
def fragile(tmp_path):
    """A stack to break, with the agent `one` and short leases."""
    with Fleet(tmp_path, lease="3s") as fleet:
        yield fleet


@pytest.fixture(scope="session")
def inductor_cache(tmp_path_factory):
    """Lets the processes that are started from now on share what they compile."""
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.mktemp("inductor")))


@pytest.fixture
def stripes(tmp_path):
    """An MNIST-shaped data set that is easy to learn: a noisy image's class is the height of its stripe."""
    folder = tmp_path / "stripes"
    folder.mkdir()
    generator = random.Random(0)
    for split, count in [("train", 600), ("t10k", 100)]:
        labels = [generator.randrange(10) for _ in range(count)]
        pixels = [
            255 if i // 56 == label + 2 else generator.randrange(100) for label in labels for i in range(784)
        ]
        write_idx(folder / f"{split}-images-idx3-ubyte", [count, 28, 28], pixels)
        write_idx(folder / f"{split}-labels-idx1-ubyte", [count], labels)
    return folder
