"""What a benchmark suite is made of.

A suite is a pair of files. `<suite>.cpp` is our side, written with harness.hpp. `<suite>.py` has a function
`rows(ours)` that yields `Row`s; `ours` is the compiled `Program`. lloyd.py and lloyd.cpp are an example.
A suite `<suite>_<more>.py` with no C++ file of its own shares that of `<suite>`.
"""

import dataclasses
import pathlib
import subprocess
import tempfile
import time
from typing import Any, Callable

import numpy as np


@dataclasses.dataclass
class Run:
    """One timed run: its result in `value`, and for our side the peak of memory beyond the input."""

    seconds: float
    value: Any = None
    megabytes: float | None = None


@dataclasses.dataclass
class Row:
    """One line of a table. Load data inside the callables (see workloads.py), so that a skipped row costs nothing."""

    name: str
    ours: Callable[[], Run]
    peers: dict[str, Callable[[], Run]]
    # The speed-up to reach over the fastest peer, or over each peer by name.
    target: float | dict[str, float] = 1
    # Turns the `value` of either side's run into named errors; lower is better.
    errors: Callable[[Any], dict[str, float]] | None = None
    # Our errors may exceed those of the peers in `judges` (all, if empty) by this fraction.
    slack: float = 0
    judges: tuple[str, ...] = ()
    # Errors that vary by chance. Both sides then take the repeat's number as their seed, and our errors may exceed a
    # peer's by no more than a paired t-test at the 1% level puts down to chance, and never by more than 5%.
    seeded: bool = False
    # Names among the errors that are figures to show, and are not compared.
    shown_only: tuple[str, ...] = ()
    # The most memory that our side may take beyond its input.
    megabytes: float | None = None


def timed(work: Callable[[], Any]) -> Run:
    """Times a peer that runs in this process."""
    start = time.perf_counter()
    value = work()
    return Run(time.perf_counter() - start, value)


class Program:
    """Our side of a suite."""

    def __init__(self, executable: pathlib.Path):
        self.executable = executable

    def __call__(self, job: str, result: str | None = None, **inputs) -> Run:
        """Runs `job` on arrays and numbers. The run's value is the output named `result`, or a dict of them all."""
        with tempfile.TemporaryDirectory() as name:
            folder = pathlib.Path(name)
            for key, value in inputs.items():
                _write(folder / f"{key}.in", np.asarray(value))
            subprocess.run([self.executable, job, folder], check=True)
            outputs = {path.stem: _read(path) for path in folder.glob("*.out")}
        seconds, megabytes = outputs.pop("seconds"), outputs.pop("megabytes")
        return Run(seconds, outputs[result] if result else outputs, megabytes)


# An array file holds rows, columns and bytes per value as int64, then the values by rows as float or double.
def _write(path, array):
    array = np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)
    with open(path, "wb") as file:
        np.array([len(array), array[0].size, array.itemsize], np.int64).tofile(file)
        array.tofile(file)


def _read(path):
    rows, columns, _ = np.fromfile(path, np.int64, 3)
    values = np.fromfile(path, np.float64, offset=24)
    return values.item() if values.size == 1 else values.reshape(rows, columns)
