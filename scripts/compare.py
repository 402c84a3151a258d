#!/usr/bin/python3
"""Runs benchmark_run on several OpenCL implementations in turn, and prints the ratios.

simulators  the wall-clock speed of the virtual GPU beside Oclgrind's and PoCL's native code
intel       Cruller beside Intel's driver, both on the virtual GPU, in modelled time
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

BUILD = Path(__file__).resolve().parent.parent / "build"
SIMULATOR = str(BUILD / "bin/cruller-sim")
VENDORS = Path("/etc/OpenCL/vendors")
MIXED_KERNELS = "workload_(stream|gemm|stencil|divergent|histogram|transcendental)"


@dataclass
class Runner:
    platform: str
    icd: Path | None
    prefix: list[str]


DRIVERS = {
    "cruller": Runner("Cruller", BUILD / "cruller.icd", [SIMULATOR, "--strict"]),
    "intel": Runner("Intel", VENDORS / "intel.icd", [SIMULATOR]),
}
OCLGRIND = Runner("Oclgrind", None, ["oclgrind"])
POCL = Runner("PoCL", VENDORS / "pocl.icd", [])

Seconds = dict[str, float]


def measure(runner: Runner, pattern: str, *options: str) -> Seconds:
    """The time of one launch of each benchmark that matches. A wrong result ends the comparison."""
    environment = {**os.environ, "OCL_ICD_VENDORS": str(runner.icd)} if runner.icd else None
    with tempfile.NamedTemporaryFile("r") as report:
        command = [*runner.prefix, str(BUILD / "bin/benchmark_run"), "--platform", runner.platform, *options]
        command += [f"--benchmark_filter={pattern}", f"--benchmark_out={report.name}"]
        if subprocess.run(command, env=environment, stdout=sys.stderr, check=False).returncode:
            sys.exit(f"The benchmarks failed on {runner.platform}.")
        entries = json.load(report)["benchmarks"]
    return {
        entry["name"].split("/")[0].removeprefix("benchmark_"): entry["real_time"] * 1e-9
        for entry in entries
        if not entry.get("error_occurred")
    }


def divide(numerators: Seconds, denominators: Seconds) -> dict[str, float]:
    return {name: value / denominators[name] for name, value in numerators.items() if name in denominators}


def print_table(times: dict[str, Seconds], ratios: dict[str, dict[str, float]]) -> None:
    print("| Benchmark |", " | ".join([*(f"{title}, µs" for title in times), *ratios]), "|")
    print("| --- |" + " ---: |" * (len(times) + len(ratios)))
    for name in next(iter(ratios.values())):
        cells = [f"{column[name] * 1e6:,.1f}" for column in times.values()]
        print(f"| {name} |", " | ".join(cells + [f"{column[name]:.2f}" for column in ratios.values()]), "|")
    means = [f"{geometric_mean(column.values()):.2f}" for column in ratios.values()]
    print("| geometric mean |" + " |" * len(times), " | ".join(means), "|")


def draw(ratios: dict[str, float], path: Path) -> None:
    from matplotlib.figure import Figure  # Only a chart needs it.

    figure = Figure(figsize=(7, 1 + 0.25 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    names = sorted(ratios, key=ratios.__getitem__, reverse=True)
    axes.bar_label(axes.barh(names, [ratios[name] for name in names]), fmt="%.2f", padding=2)
    axes.axvline(1, color="black", linewidth=1)
    axes.margins(x=0.1, y=0.02)
    axes.set_xlabel("Modelled time, Cruller / Intel's driver (lower is better)")
    figure.savefig(path)


def compare_simulators(pattern: str, driver: Runner) -> None:
    model = measure(driver, pattern, "--host-clock")
    oclgrind = measure(OCLGRIND, pattern, "--host-clock", "--once")
    pocl = measure(POCL, pattern, "--host-clock")
    print_table(
        {"Virtual GPU": model, "Oclgrind": oclgrind, "PoCL": pocl},
        {"Oclgrind / virtual GPU": divide(oclgrind, model), "Virtual GPU / PoCL": divide(model, pocl)},
    )


def compare_with_intel(pattern: str, chart: Path | None) -> None:
    ours, theirs = (measure(runner, pattern) for runner in DRIVERS.values())
    ratios = divide(ours, theirs)
    print_table({"Cruller": ours, "Intel": theirs}, {"Cruller / Intel": ratios})
    if chart:
        draw(ratios, chart)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    modes = parser.add_subparsers(dest="mode", required=True)
    simulators = modes.add_parser("simulators")
    simulators.add_argument("--match", default=MIXED_KERNELS, metavar="REGEX", help="which benchmarks")
    simulators.add_argument(
        "--driver", choices=DRIVERS, default="cruller", help="the driver on the virtual GPU"
    )
    intel = modes.add_parser("intel")
    intel.add_argument("--match", default="workload", metavar="REGEX", help="which benchmarks")
    intel.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw the ratios, with Matplotlib")
    arguments = parser.parse_args()
    if arguments.mode == "simulators":
        compare_simulators(arguments.match, DRIVERS[arguments.driver])
    else:
        compare_with_intel(arguments.match, arguments.chart)


if __name__ == "__main__":
    main()
