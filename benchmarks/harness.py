"""Shared benchmark support: a temporary cache, timing, and inputs that need no download.

Importing this module points lexshift's cache and data directories at a temporary directory. numpy and lexshift are
imported inside the functions, so that a script can limit the thread count before they load.
"""

import atexit
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

TEMPORARY_DIRECTORY = Path(tempfile.mkdtemp(prefix="lexshift-benchmark-"))
atexit.register(shutil.rmtree, TEMPORARY_DIRECTORY, ignore_errors=True)
os.environ["LEXSHIFT_CACHE_DIR"] = str(TEMPORARY_DIRECTORY / "cache")
os.environ["LEXSHIFT_DATA_DIR"] = str(TEMPORARY_DIRECTORY / "data")
os.environ["LEXSHIFT_NO_INPUT_SUMMARY"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
REFERENCE_DATA_DIRECTORY = Path(os.environ.get("LEXSHIFT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
LEXSHIFT_EXECUTABLE = str(Path(sys.executable).with_name("lexshift"))

# A child's peak resident size starts from its parent's, so a small intermediate process launches the command.
MEASUREMENT_SCRIPT = """
import resource, subprocess, sys, time
start_time = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start_time, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6)
"""


class Measurement(NamedTuple):
    """The wall time and peak resident memory of a process. Measurements are ordered by time."""

    seconds: float
    peak_gigabytes: float

    def format(self, time_decimals=2):
        """Return text such as "1.25 s, 0.40 GB"."""
        return f"{self.seconds:.{time_decimals}f} s, {self.peak_gigabytes:.2f} GB"


def clear_cache():
    """Delete the temporary cache directory."""
    shutil.rmtree(os.environ["LEXSHIFT_CACHE_DIR"], ignore_errors=True)


def time_call(function, run_count=1):
    """Return the minimum wall time of `run_count` calls of `function`, in seconds."""
    return time_call_with_result(function, run_count)[0]


def time_call_with_result(function, run_count=1):
    """Return the minimum wall time of `run_count` calls of `function`, in seconds, and the last call's result."""
    durations, result = [], None
    for _ in range(run_count):
        start_time = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start_time)
    return min(durations), result


def measure_command(*arguments, cold_cache=False, run_count=1, executable=LEXSHIFT_EXECUTABLE):
    """Return the fastest of `run_count` measurements of a lexshift command, including its start-up."""
    measurements = []
    for _ in range(run_count):
        if cold_cache:
            clear_cache()
        measurements.append(measure_process(executable, *arguments))
    return min(measurements)


def measure_process(*command):
    """Run `command` and return its `Measurement`. If it fails, exit with its standard error."""
    process = subprocess.run(
        [sys.executable, "-S", "-c", MEASUREMENT_SCRIPT, *map(str, command)], capture_output=True, text=True
    )
    if process.returncode:
        sys.exit(process.stderr)
    return Measurement(*map(float, process.stdout.split()))


def print_result(label, value):
    """Print one row of a benchmark's results."""
    print(f"{label:<72}{value}", flush=True)


def print_markdown_header(*headings):
    """Print the start of a Markdown table whose columns, except the first, are right-aligned."""
    print()
    print_markdown_row(*headings)
    print("|---|" + "--:|" * (len(headings) - 1))


def print_markdown_row(*cells):
    """Print one row of a Markdown table."""
    print(f"| {' | '.join(cells)} |", flush=True)


def read_demo_paragraphs():
    """Return the paragraphs of the demo's annual addresses, in the order of its metadata table."""
    from lexshift.data.sources.demo import create_demo_source, get_demo_selection

    files_by_id = {Path(file.member).stem: file for file in create_demo_source().files}
    with open(get_demo_selection().metadata[0], encoding="utf-8") as stream:
        files = [files_by_id[row["fileid"]] for row in csv.DictReader(stream) if row["is_sotu"] == "True"]
    return [line for file in files for line in file.read_bytes().decode().splitlines() if line.strip()]


def generate_vectors(word_count, dimensions, seed=0):
    """Return synthetic float32 vectors, shape (word_count, dimensions).

    Like trained vectors, they have clusters, a decaying spectrum and a nonzero mean.
    """
    import numpy as np

    rng = np.random.default_rng(seed)
    centroids = rng.standard_normal((word_count // 50 + 1, dimensions), np.float32)
    vectors = centroids[rng.integers(len(centroids), size=word_count)]
    vectors += rng.standard_normal((word_count, dimensions), np.float32)
    return (vectors + 0.4) * np.arange(1, dimensions + 1, dtype=np.float32) ** -0.3


def write_vector_pair(source_path, word_count=44_000, dimensions=300):
    """Write two vector text files and return their paths. The second is the first with noise added, then rotated.

    The first holds the vectors of `source_path`, or synthetic vectors of the given size if that is None.
    """
    import numpy as np

    from lexshift.core import Study
    from lexshift.data.vectors.embeddings import Embeddings
    from lexshift.data.vectors.writing import save_embeddings

    if source_path:
        embeddings = Study({"real": source_path}).space("real")
    else:
        words = [f"word{index}" for index in range(word_count)]
        embeddings = Embeddings.from_vectors("synthetic", words, generate_vectors(word_count, dimensions))
    rng = np.random.default_rng(1)
    rotation = np.linalg.qr(rng.standard_normal((embeddings.dimensions,) * 2))[0]
    noise = 0.5 * embeddings.vectors.std() * rng.standard_normal(embeddings.vectors.shape)
    perturbed_vectors = (embeddings.vectors + noise) @ rotation
    paths = [TEMPORARY_DIRECTORY / f"{name}-{len(embeddings)}.txt" for name in ("first", "second")]
    for path, vectors in zip(paths, (embeddings.vectors, perturbed_vectors), strict=True):
        save_embeddings(Embeddings.from_vectors("", embeddings.words, np.round(vectors, 6)), path)
    return paths
