#!/usr/bin/python3
"""Runs the long suites on each family of virtual GPUs, and prints a line for each."""

import argparse
import json
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from suites import ROOT, check_build, parse_with_build, positive

SCRIPTS = ROOT / "scripts"
GPUS = ["ivb", "byt", "hsw", "bdw", "chv", "skl", "kbl", "cfl", "bxt", "glk", "icl", "ehl"]
SUITES = ["self-test", "utests", "fuzz", "piglit", "applications"]
# Other people's suites take longest, and by default run on one GPU of each kind.
OUTSIDE_SUITES = ["piglit", "applications"]
OUTSIDE_GPUS = ["ivb", "hsw", "bdw", "skl", "glk", "icl"]

FUZZ_MODES = ["validate", "validate,simd8", "validate,simd16", "validate,simd32", "validate,spill"]
KERNELS_IN_EACH_MODE = 100
COUNTS = re.compile(r"^(?:\w+: \d+ \w+.*|\d+ (?:passed|kernels), .*)$", re.MULTILINE)

Command = list[str | Path]


def plan(suite: str, gpu: str, options: argparse.Namespace) -> list[tuple[str, Command]]:
    """Returns each command of the suite, with its CRULLER_DEBUG."""
    programs = options.build / "bin"
    simulated: Command = [programs / "cruller-sim", "--strict", "--gpu", gpu, "--"]
    target: Command = ["--build", options.build, "--gpu", gpu]
    if suite == "self-test":
        report = options.logs / f"{gpu}-report.txt"
        return [("", [*simulated, programs / "cruller-info", "--self-test", "--report", report])]
    if suite == "fuzz":
        # Each GPU gets kernels of its own, since many share their code.
        first = int.from_bytes(gpu.encode(), "big") % 100_000 * 1000
        fuzzer: Command = [*simulated, programs / "fuzz_run", f"--count={KERNELS_IN_EACH_MODE}"]
        return [
            (mode, [*fuzzer, f"--seed={first + index * KERNELS_IN_EACH_MODE}"])
            for index, mode in enumerate(FUZZ_MODES)
        ]
    if suite == "applications":
        return [
            (
                "validate",
                [sys.executable, "-B", SCRIPTS / "check_applications.py", *target, "ffmpeg", "opencv"],
            )
        ]
    choice = ["--match", "^utest" if suite == "utests" else "^(?!utest)", f"--jobs={options.jobs_for_each}"]
    choice += ["--unexpected"] if options.unexpected else []
    return [("validate", [sys.executable, "-B", SCRIPTS / "conformance.py", "cruller", *target, *choice])]


def run(suite: str, gpu: str, options: argparse.Namespace) -> bool:
    log = options.logs / f"{gpu}-{suite}.log"
    environment = os.environ | {
        "OCL_ICD_VENDORS": str(options.build / "cruller.icd"),
        "CRULLER_CACHE_MB": "0",
    }
    with log.open("w") as output:
        statuses = [
            subprocess.call(command, env=environment | {"CRULLER_DEBUG": debug}, stdout=output, stderr=output)
            for debug, command in plan(suite, gpu, options)
        ]
    verdict = f"FAILED, see {log}" if any(statuses) else "passed"
    counts = "; ".join(COUNTS.findall(log.read_text(errors="replace")))
    print(f"{gpu} {suite}: {verdict} ({counts})", flush=True)
    return not any(statuses)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/families", description=__doc__)
    parser.add_argument(
        "gpus", nargs="*", metavar="GPU", help=f"as for cruller-sim; by default {', '.join(GPUS)}"
    )
    parser.add_argument(
        "--suite",
        action="append",
        choices=SUITES,
        help=f"only this one; may be repeated. Unless GPUs are named, the last two run on {', '.join(OUTSIDE_GPUS)}",
    )
    parser.add_argument(
        "--unexpected", action="store_true", help="only what failed last time, or has not run"
    )
    parser.add_argument("--jobs", type=positive, default=os.cpu_count())
    options = parse_with_build(parser)
    check_build(parser, options, options.gpus)
    options.logs = options.build / "families"
    return options


def main() -> int:
    options = parse_options()
    options.logs.mkdir(exist_ok=True)
    record = options.logs / "results.json"
    passed: dict[str, bool] = json.loads(record.read_text()) if record.exists() else {}
    runs = [
        (gpu, suite)
        for gpu in options.gpus or GPUS
        for suite in options.suite or SUITES
        if options.gpus or gpu in OUTSIDE_GPUS or suite not in OUTSIDE_SUITES
    ]
    gpus = list(dict.fromkeys(gpu for gpu, _ in runs))
    options.jobs_for_each = max(1, options.jobs // len(gpus))
    recording = threading.Lock()

    # A GPU's suites share conformance.py's record, so they take turns.
    def run_suites(gpu: str) -> None:
        for suite in (suite for its_gpu, suite in runs if its_gpu == gpu):
            if options.unexpected and passed.get(f"{gpu} {suite}"):
                continue
            verdict = run(suite, gpu, options)
            with recording:
                passed[f"{gpu} {suite}"] = verdict
                record.write_text(json.dumps(passed, indent=0))

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(run_suites, gpus))
    failed = sum(not passed[f"{gpu} {suite}"] for gpu, suite in runs)
    print(f"{len(runs) - failed} passed, {failed} failed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
