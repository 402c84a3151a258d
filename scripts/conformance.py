#!/usr/bin/env python3
"""Runs the utests and piglit's cl profile under one OpenCL driver on the virtual GPU.

Other drivers are there to test the virtual GPU, so they get only piglit's program tests.
Compares each result with tests/expected/DRIVER.txt, which lists the tests that do not pass and says why.
"""

import argparse
import ast
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from suites import check_build, parse_with_build, positive, read_expected, regular_expression

PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
VENDORS = Path("/etc/OpenCL/vendors")
# Above 1, an exit status is no test's own. Any that is not here is a crash.
MISHAPS = {0: None, 1: None, 86: "fault", 124: "timeout"}
TIMEOUT_SECONDS = 600
UTESTS_PER_PROCESS = 25
UTEST_STATUSES = {"SUCCESS": "pass", "FAILED": "fail", "SKIPPED": "skip"}


@dataclass
class Result:
    name: str
    status: str  # pass, skip, fail, fault (a broken hardware rule), crash or timeout
    output: str


class Runner:
    def __init__(self, options: argparse.Namespace) -> None:
        self.programs: Path = options.build / "bin"
        known = options.build / "cruller.icd" if options.icd == "cruller" else VENDORS / f"{options.icd}.icd"
        icd = Path(options.icd) if os.path.isfile(options.icd) else known
        if not icd.is_file():
            sys.exit(f"There is no {icd}.")
        self.driver = icd.stem
        self.flags = ["--gpu", options.gpu] + (["--strict"] if self.driver == "cruller" else [])
        self.wants_forms = options.forms is not None
        known_forms = options.forms.read_text() if self.wants_forms and options.forms.exists() else ""
        self.forms = set(known_forms.splitlines())
        self.environment = os.environ | {"OCL_ICD_VENDORS": str(icd.resolve()), "RUSTICL_ENABLE": "iris"}

    def simulate(self, *command: str | Path) -> tuple[str | None, str]:
        """Returns what ended the process, unless it ended itself, and the output."""
        with tempfile.NamedTemporaryFile("r") as forms:
            flags = self.flags + (["--forms", forms.name] if self.wants_forms else [])
            done = subprocess.run(
                ["timeout", str(TIMEOUT_SECONDS), self.programs / "cruller-sim", *flags, "--", *command],
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                check=False,
            )
            self.forms.update(forms.read().splitlines())
        return MISHAPS.get(done.returncode, "crash"), done.stdout

    def piglit(self, name: str, command: list[Path]) -> list[Result]:
        mishap, output = self.simulate(*command)
        verdict = re.search(r'^PIGLIT: {"result": "(\w+)"', output, re.MULTILINE)
        return [Result(name, mishap or (verdict[1] if verdict else "crash"), output)]

    def utests(self, names: list[str]) -> list[Result]:
        """A mishap counts against the test that ran last, whatever its verdict. The rest get a new process."""
        results: list[Result] = []
        while names:
            chosen = [name.removeprefix("utest@") for name in names]
            mishap, output = self.simulate(self.programs / "utest_run", "--platform", self.driver, *chosen)
            parts = re.split(rf"^({'|'.join(map(re.escape, chosen))})\(\)", output, flags=re.MULTILINE)
            for name, text in list(zip(parts[1::2], parts[2::2])) or [(chosen[0], output)]:
                verdict = re.search(r"    \[(SUCCESS|FAILED|SKIPPED)\]", text)
                status = UTEST_STATUSES[verdict[1]] if verdict else "crash"
                results.append(Result(f"utest@{name}", status, text))
            if mishap:
                results[-1].status = mishap
            names = [name for name in names if all(name != result.name for result in results)]
        return results

    def list_utests(self) -> list[str]:
        return [
            f"utest@{name}"
            for name in subprocess.check_output([self.programs / "utest_run", "-l"], text=True).split()
        ]


def list_piglit_tests(with_api: bool) -> dict[str, list[Path]]:
    profile = PIGLIT / "tests/cl.xml.gz"
    if not profile.is_file():
        sys.exit("piglit is not installed: apt-get install piglit")
    with gzip.open(profile) as file:
        tests = ElementTree.parse(file).findall("Test")
    commands = {}
    for test in tests:
        name, value = test.attrib["name"].replace(" ", "_"), ast.literal_eval(test[0].attrib["value"])
        if test.attrib["type"] == "cl_prog":
            commands[name] = [PIGLIT / "bin/cl-program-tester", PIGLIT / value]
        elif with_api:
            commands[name] = [PIGLIT / "bin" / value[0]]
    return commands


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("icd", help=f"cruller, a name in {VENDORS} (intel, rusticl), or an .icd file")
    parser.add_argument(
        "--match",
        type=regular_expression,
        default="",
        metavar="REGEX",
        help="only tests whose name holds it: ^utest, ^program, ^api",
    )
    parser.add_argument("--every", type=positive, default=1, metavar="N", help="only every Nth test")
    parser.add_argument(
        "--unexpected",
        action="store_true",
        help="only tests whose last result was not as expected, or is missing",
    )
    parser.add_argument(
        "--forms", type=Path, metavar="FILE", help="add the forms that the driver used to FILE"
    )
    parser.add_argument("--gpu", default="skl", metavar="NAME", help="the virtual GPU, as for cruller-sim")
    parser.add_argument("--jobs", type=positive, default=os.cpu_count())
    options = parse_with_build(parser)
    if options.forms and (options.forms.is_dir() or not options.forms.parent.is_dir()):
        parser.error(f"cannot write {options.forms}")
    check_build(parser, options, [options.gpu])
    return options


def summarise(statuses: dict[str, str]) -> None:
    for suite in ("utest", "program", "api", "custom", "interop"):
        counts = Counter(status for name, status in statuses.items() if name.startswith(suite))
        if counts:
            print(f"{suite}: " + ", ".join(f"{count} {status}" for status, count in counts.most_common()))


def main() -> int:
    options = parse_options()
    runner = Runner(options)
    expected = read_expected(runner.driver, options.gpu)
    logs = options.build / "conformance" / runner.driver / options.gpu
    logs.mkdir(parents=True, exist_ok=True)
    record = logs / "results.json"
    statuses: dict[str, str] = json.loads(record.read_text()) if record.exists() else {}

    def as_expected(name: str) -> bool:
        # A utest says itself what it needs of other drivers, and fails if it would skip on Cruller.
        return statuses.get(name) == expected(name) or (
            name.startswith("utest") and statuses.get(name) == "skip"
        )

    piglit_tests = list_piglit_tests(with_api=runner.driver == "cruller")
    known = sorted(piglit_tests) + runner.list_utests()
    names = [name for name in known if re.search(options.match, name)][:: options.every]
    if not names:
        sys.exit("No test matches.")
    due = [name for name in names if not (options.unexpected and as_expected(name))]
    utests = [name for name in due if name not in piglit_tests]
    jobs = [partial(runner.piglit, name, piglit_tests[name]) for name in due if name in piglit_tests]
    jobs += [
        partial(runner.utests, utests[i : i + UTESTS_PER_PROCESS])
        for i in range(0, len(utests), UTESTS_PER_PROCESS)
    ]

    with ThreadPoolExecutor(options.jobs) as pool:
        for results in pool.map(lambda job: job(), jobs):
            for result in results:
                statuses[result.name] = result.status
                (logs / f"{result.name}.log").write_text(result.output)
                if not as_expected(result.name):
                    print(f"unexpected: {result.status} {result.name}", flush=True)
            record.write_text(json.dumps(statuses, indent=0))
            if options.forms:
                options.forms.write_text("".join(f"{form}\n" for form in sorted(runner.forms.copy())))

    summarise({name: statuses[name] for name in names})
    unexpected = sum(not as_expected(name) for name in names)
    print(f"{unexpected} unexpected. Each test's output is in {logs}.")
    return 1 if unexpected else 0


if __name__ == "__main__":
    sys.exit(main())
