#!/usr/bin/python3
"""Runs packaged applications and their suites on Cruller, and compares with tests/expected/applications.txt."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from suites import ROOT, check_build, parse_with_build, read_expected

OURS = ROOT / "tests/applications"
PYOPENCL = Path("/usr/share/doc/python-pyopencl-doc/examples")
PYTEST = ["/usr/bin/python3", "-B", "-m", "pytest", "-v", "--durations=10", "-p", "no:cacheprovider"]

PYOPENCL_QUICK = ["wrapper", "enqueue_copy"]
PYOPENCL_SLOW = ["algorithm", "array", "arrays_in_structs", "clmath", "clrandom"]
QUICK = {
    "ffmpeg": [OURS / "test_ffmpeg.py"],
    "opencv": [OURS / "test_opencv.py"],
    "pyopencl": [PYOPENCL / f"test_{name}.py" for name in PYOPENCL_QUICK],
}
ALL = {
    **QUICK,
    "pyopencl": [PYOPENCL / f"test_{name}.py" for name in PYOPENCL_QUICK + PYOPENCL_SLOW],
    **{name: [OURS / f"test_{name}.py"] for name in ("darktable", "hashcat", "clblast", "clfft", "clpeak")},
}
# hashcat fits its buffers to the GPU's memory, up to 5 GB, and clears them with a kernel.
SIMULATOR_FLAGS = {"hashcat": ["--inject", "small-address-space=1536"]}


@dataclass
class Result:
    name: str
    status: str  # pass, skip, xfail (the suite itself expects it to fail), fail or crash
    launches: int = 0


def read_report(application: str, report: Path) -> Iterator[Result]:
    for case in ElementTree.parse(report).iterfind(".//testcase[@name]"):
        status = "pass"
        for child in case:
            if child.tag in ("failure", "error"):
                status = "fail"
            elif child.tag == "skipped":
                status = "xfail" if child.get("type") == "pytest.xfail" else "skip"
        # PyOpenCL puts a description of the device in each name.
        name = re.sub(r"<.*>-?|test_|\s", "", case.attrib["name"]).removesuffix("[]")
        yield Result(
            f"{application}@{name}", status, case.findtext("system-err", "").count("cruller: launch ")
        )


def run_file(application: str, file: Path, options: argparse.Namespace) -> Iterator[Result]:
    log = options.logs / f"{application}-{file.stem}.log"
    simulator = [options.build / "bin/cruller-sim", "--strict", "--watchdog", "1200", "--gpu", options.gpu]
    simulator += [*SIMULATOR_FLAGS.get(application, []), "--"]
    # The applications' caches start empty, as a new user's do.
    with tempfile.TemporaryDirectory() as folder, log.open("w") as output:
        report = Path(folder) / "report.xml"
        reporting = [
            f"--junitxml={report}",
            "-o",
            "junit_logging=system-err",
            f"--basetemp={log.with_suffix('')}",
        ]
        variables = {
            "CRULLER_BUILD": str(options.build),
            "CRULLER_DEBUG": ",".join(filter(None, ["launches", os.environ.get("CRULLER_DEBUG")])),
            "OCL_ICD_VENDORS": str(options.build / "cruller.icd"),
            "PYOPENCL_TEST": "0:0",
            "XDG_CACHE_HOME": folder,
            "XDG_DATA_HOME": folder,
        }
        status = subprocess.run(
            [*(simulator if options.gpu != "native" else []), *PYTEST, *reporting, "-k", options.match, file],
            cwd=folder,
            env=os.environ | variables,
            stdout=output,
            stderr=subprocess.STDOUT,
            check=False,
        ).returncode
        if report.exists():
            yield from read_report(application, report)
        # pytest's own statuses: all passed, some failed, none matched.
        if status not in (0, 1, 5) or not report.exists():
            yield Result(f"{application}@{file.name}", "crash")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/applications", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="APPLICATION", help=f"{', '.join(ALL)}; all by default")
    parser.add_argument("--quick", action="store_true", help="only FFmpeg, OpenCV and PyOpenCL's API tests")
    parser.add_argument(
        "--gpu", default="skl", metavar="NAME", help="a virtual GPU, or native for this machine's"
    )
    parser.add_argument("--match", default="", metavar="WORDS", help="only some tests, as with pytest -k")
    options = parse_with_build(parser)
    known = QUICK if options.quick else ALL
    for name in set(options.names) - set(known):
        parser.error(f"{name} is not one of {', '.join(known)}")
    options.files = {name: known[name] for name in options.names or known}
    check_build(parser, options, [] if options.gpu == "native" else [options.gpu])
    options.logs = options.build / "applications" / options.gpu
    return options


def main() -> int:
    options = parse_options()
    options.logs.mkdir(parents=True, exist_ok=True)
    expected = read_expected("applications", options.gpu)
    unexpected = ran = 0
    for application, files in options.files.items():
        results = [result for file in files for result in run_file(application, file, options)]
        if options.match and not results:
            continue
        ran += len(results)
        launches = sum(result.launches for result in results)
        problems = [f"{each.status} {each.name}" for each in results if each.status != expected(each.name)]
        if not launches:
            problems.append(f"{application} launched no kernel")
        counts = Counter(result.status for result in results).most_common()
        print(f"{application}:", *(f"{count} {status}," for status, count in counts), f"{launches} launches")
        print("".join(f"unexpected: {problem}\n" for problem in problems), end="", flush=True)
        unexpected += len(problems)
    if not ran:
        sys.exit("No test matches.")
    print(f"{unexpected} unexpected. The output is in {options.logs}.")
    return 1 if unexpected else 0


if __name__ == "__main__":
    sys.exit(main())
