"""Builds the chosen suites, runs protovq and its peers in turn, and prints a Markdown table for each suite."""

import argparse
import importlib
import importlib.metadata
import json
import os
import pathlib
import platform
import re
import shlex
import statistics
import subprocess
import sys

from scipy import stats

from harness import Program

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build" / "benchmarks"
COMPILER = os.environ.get("CXX", "g++")
FLAGS = ["-std=c++23", "-O2", "-pthread"]
OURS = "protovq"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def source_of(suite):
    candidates = (HERE / f"{name}.cpp" for name in (suite, suite.rpartition("_")[0]))
    return next((path for path in candidates if path.exists()), None)


def build(source):
    """Compiles the suite as a consumer would, unless no file that it includes has changed."""
    executable = BUILD / f"{source.stem}-{pathlib.Path(COMPILER).name}"
    listing = BUILD / f"{executable.name}.d"
    if executable.exists() and listing.exists():
        sources = [pathlib.Path(name) for name in shlex.split(listing.read_text().replace("\\\n", " "))[1:]]
        if all(path.exists() and path.stat().st_mtime < executable.stat().st_mtime for path in sources):
            return executable
    BUILD.mkdir(parents=True, exist_ok=True)
    includes = [f"-I{ROOT / 'include'}", *shlex.split(output_of("pkg-config", "--cflags", "eigen3"))]
    subprocess.run([COMPILER, *FLAGS, *includes, "-MMD", "-MF", listing, source, "-o", executable], check=True)
    return executable


def is_worse(ours, theirs, row):
    """Compares the values that one error took in the repeats."""
    if statistics.mean(ours) <= statistics.mean(theirs) * (1 + row.slack):
        return False
    close = statistics.mean(ours) <= 1.05 * statistics.mean(theirs)
    return not (row.seeded and close and stats.ttest_rel(ours, theirs, alternative="greater").pvalue > 0.01)


def measure(row, repeats, with_peers):
    """Runs the sides in turn, so that a drift of the machine hits all alike, and keeps each side's median time."""
    sides = {OURS: row.ours} | (row.peers if with_peers else {})
    runs = {side: [] for side in sides}
    for repeat in range(repeats):
        for side, run in sides.items():
            runs[side].append(run(repeat) if row.seeded else run())
    seconds = {side: statistics.median(run.seconds for run in runs[side]) for side in sides}
    series = {}
    for side in sides if row.errors else ():
        each = [row.errors(run.value) for run in (runs[side] if row.seeded else runs[side][-1:])]
        series[side] = {name: [float(errors[name]) for errors in each] for name in each[0]}
    errors = {side: {name: statistics.mean(values) for name, values in series[side].items()} for side in series}
    peers = [side for side in sides if side != OURS]
    targets = row.target if isinstance(row.target, dict) else dict.fromkeys(peers, row.target)
    judges = [peer for peer in peers if errors and (peer in row.judges or not row.judges)]
    faults = [f"below {targets[peer]:g}x {peer}" for peer in peers if seconds[peer] < targets[peer] * seconds[OURS]]
    faults += [
        f"{name} above {peer}'s"
        for peer in judges
        for name in errors[peer]
        if name not in row.shown_only and is_worse(series[OURS][name], series[peer][name], row)
    ]
    megabytes = runs[OURS][-1].megabytes
    if row.megabytes is not None and megabytes > row.megabytes:
        faults.append(f"above {row.megabytes:.0f} MB")
    return {
        "name": row.name,
        "seconds": seconds,
        "speedup": min(seconds[peer] for peer in peers) / seconds[OURS] if peers else None,
        "megabytes": megabytes,
        "errors": errors,
        "series": series,
        "faults": faults,
    }


def table(results):
    sides = list(dict.fromkeys(side for result in results for side in result["seconds"]))
    header = ["Workload", *(f"{side} (s)" for side in sides), "Speed-up", "Extra MB", "Errors, same order", "Target"]
    lines = [header, ["---"] * len(header)]
    for result in results:
        seconds, errors = result["seconds"], result["errors"]
        quality = [
            name + " " + " / ".join(f"{errors[side][name]:.5g}" for side in sides if name in errors.get(side, {}))
            for name in errors.get(OURS, {})
        ]
        lines.append([
            result["name"],
            *(f"{seconds[side]:.3g}" if side in seconds else "" for side in sides),
            f"{result['speedup']:.1f}x" if result["speedup"] else "",
            "" if result["megabytes"] is None else f"{result['megabytes']:.0f}",
            "; ".join(quality),
            "; ".join(result["faults"]) or ("met" if result["speedup"] else ""),
        ])
    text = "\n".join("| " + " | ".join(line) + " |" for line in lines)
    if speedups := [result["speedup"] for result in results if result["speedup"]]:
        text += f"\n\nSpeed-up over the fastest peer, geometric mean: {statistics.geometric_mean(speedups):.1f}x."
    return text


def setting(repeats):
    """The hardware, the compiler and the versions of the peers that were loaded."""
    cpuinfo = pathlib.Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = (HERE / "requirements.txt").read_text().split()
    owners = importlib.metadata.packages_distributions()
    loaded = {name for module in list(sys.modules) for name in owners.get(module, []) if name.lower() in wanted}
    return (
        f"{model[1] if model else platform.machine()}, {cores} cores, instruction set "
        f"{os.environ.get('PROTOVQ_ISA', 'chosen at run time')}; {output_of(COMPILER, '--version').splitlines()[0]} "
        f"with `{' '.join(FLAGS)}`; {', '.join(f'{n} {importlib.metadata.version(n)}' for n in sorted(loaded))}. "
        + (f"Median of {repeats} runs." if repeats > 1 else "One run.")
    )


def main():
    known = sorted(path.stem for path in HERE.glob("*.py") if source_of(path.stem))
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("suites", nargs="*", default=known, help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--rows", default="", metavar="REGEX", help="only the rows whose name matches")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each side (default: 3)")
    parser.add_argument("--no-peers", action="store_true", help="time protovq alone")
    parser.add_argument("--build-only", action="store_true", help="compile and stop")
    parser.add_argument("--json", type=pathlib.Path, metavar="FILE", help="also write the results to this file")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(known):
        parser.error(f"no suite named {', '.join(sorted(unknown))}")

    programs = {suite: Program(build(source_of(suite))) for suite in options.suites}
    if options.build_only:
        return 0
    results = {suite: [] for suite in programs}
    for suite, program in programs.items():
        for row in importlib.import_module(suite).rows(program):
            if re.search(options.rows, row.name):
                results[suite].append(measure(row, options.repeats, not options.no_peers))
                print(row.name, results[suite][-1]["seconds"], file=sys.stderr)
        print(f"## {suite}\n\n{table(results[suite])}\n", flush=True)
    print(setting(options.repeats))
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))
    return int(any(result["faults"] for rows in results.values() for result in rows))


if __name__ == "__main__":
    sys.exit(main())
