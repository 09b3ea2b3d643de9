"""Prints how long the README's first example takes to compile, against a file that multiplies two Eigen matrices."""

import re
import shlex
import statistics
import subprocess
import time

from driver import COMPILER, FLAGS, ROOT, output_of

PRODUCT = """#include <iostream>
#include <Eigen/{}>
int main() {{
  const Eigen::MatrixXf A = Eigen::MatrixXf::Random(100, 100), B = Eigen::MatrixXf::Random(100, 100), C = A * B;
  std::cout << C(0, 0);
}}"""
EXAMPLE = re.search(r"```cpp\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
SOURCES = {
    "a product with <Eigen/Core>": PRODUCT.format("Core"),
    "a product with <Eigen/Dense>": PRODUCT.format("Dense"),
    "the first example": EXAMPLE,
    "the same with <protovq/learners/itlvq.hpp>": EXAMPLE.replace("protovq.hpp", "learners/itlvq.hpp"),
}

includes = [f"-I{ROOT / 'include'}", *shlex.split(output_of("pkg-config", "--cflags", "eigen3"))]
seconds = {name: [] for name in SOURCES}
for _ in range(5):
    for name, source in SOURCES.items():
        start = time.perf_counter()
        subprocess.run([COMPILER, *FLAGS, *includes, "-xc++", "-c", "-o/dev/null", "-"], input=source, text=True, check=True)
        seconds[name].append(time.perf_counter() - start)
medians = {name: statistics.median(times) for name, times in seconds.items()}
for name, median in medians.items():
    print(f"{name}: {median:.2f} s, {median / next(iter(medians.values())):.1f}x")
