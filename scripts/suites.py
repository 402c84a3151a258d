"""What the scripts of the long suites share: their options, and the results that tests/expected/ keeps."""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def regular_expression(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text} is not a regular expression: {error}") from None


def parse_with_build(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds --build, and the --only-parse of common.sh's vet_arguments."""
    parser.add_argument(
        "--build", type=Path, default=ROOT / "build", metavar="FOLDER", help="another build tree"
    )
    parser.add_argument("--only-parse", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    options.build = options.build.resolve()
    return options


def check_build(parser: argparse.ArgumentParser, options: argparse.Namespace, gpus: Iterable[str]) -> None:
    """The last check of the options: the tree is built, and its simulator knows the GPUs."""
    simulator = options.build / "bin/cruller-sim"
    if simulator.is_file():
        if any(subprocess.call([simulator, "--gpu", gpu, "true"]) for gpu in gpus):
            sys.exit(2)
    elif not (options.only_parse and options.build == (ROOT / "build").resolve()):
        parser.error(f"there is no {simulator}")
    if options.only_parse:
        sys.exit()


def read_expected(name: str, gpu: str) -> Callable[[str], str]:
    """Returns what gives a test's expected status, which is "pass" unless a line of NAME.txt matches.

    A line is a status, a regular expression for whole names, and perhaps one for the GPUs that it is about.
    The first that matches holds.
    """
    path = ROOT / f"tests/expected/{name}.txt"
    lines = map(str.split, path.read_text().splitlines() if path.exists() else [])
    rules = [
        words[:2]
        for words in lines
        if words and not words[0].startswith("#") and all(re.fullmatch(gpus, gpu) for gpus in words[2:3])
    ]
    return lambda test: next((status for status, names in rules if re.fullmatch(names, test)), "pass")
