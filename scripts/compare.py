#!/usr/bin/python3 -B
"""Measures Cruller beside other OpenCL implementations, and prints the figures and their ratios."""

import argparse
import importlib.util
import sys
from pathlib import Path

from comparison.benchmarks import compare_benchmarks, compare_simulators, modelled_figures
from comparison.corpus import compare_corpus
from comparison.growth import print_growth
from comparison.host import host_figures
from comparison.report import draw, print_figures
from comparison.running import CRULLER, INTEL, Failure, intel_version, run, simulated

DRIVERS = {"cruller": CRULLER, "intel": INTEL}
MIXED_KERNELS = "workload_(stream|gemm|stencil|divergent|histogram|transcendental)"
LARGE_KERNEL = 7000  # Instructions: about those of darktable's largest.


def chart_file(text: str) -> Path:
    """The chart is drawn last, so what it needs is checked first."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"cannot write {path}")
    if not importlib.util.find_spec("matplotlib"):
        raise argparse.ArgumentTypeError("it needs Matplotlib: apt-get install python3-matplotlib")
    return path


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_subparsers(dest="mode", required=True)
    everything = modes.add_parser("all", help="corpus, host, the modelled benchmarks and growth")
    corpus = modes.add_parser("corpus", help="compile time, memory and code beside ocloc's")
    host = modes.add_parser("host", help="start-up and launch costs beside those of Intel's driver")
    intel = modes.add_parser("intel", help="modelled time of benchmarks beside that of Intel's driver")
    growth = modes.add_parser("growth", help="compile time and memory of a large kernel, and of ten times it")
    simulators = modes.add_parser(
        "simulators", help="the virtual GPU's own speed beside Oclgrind's and PoCL's"
    )

    for mode in [everything, corpus]:
        mode.add_argument("folder", type=Path, help="a corpus: manifest.tsv there lists `path` and `options`")
    for mode in [everything, corpus, host, intel, growth]:
        mode.add_argument("--gpu", default="skl", help="a short name, such as bdw, skl or icl")
    for mode in [everything, corpus, intel]:
        mode.add_argument(
            "--cache",
            type=Path,
            metavar="DIR",
            help="keep Intel's results here and use them again, times too",
        )
    for mode in [everything, intel]:
        mode.add_argument(
            "--chart", type=chart_file, metavar="FILE.svg", help="also draw the ratios, with Matplotlib"
        )
    corpus.add_argument("--kernels", action="store_true", help="also list each kernel, the worst first")
    intel.add_argument("--match", default="workload", metavar="REGEX", help="which benchmarks")
    growth.add_argument("--instructions", type=int, default=LARGE_KERNEL, help="of the smaller kernel")
    simulators.add_argument("--match", default=MIXED_KERNELS, metavar="REGEX", help="which benchmarks")
    simulators.add_argument(
        "--driver", choices=DRIVERS, default="cruller", help="the driver on the virtual GPU"
    )
    return parser.parse_args()


def compare_all(folder: Path, gpu: str, cache: Path | None, chart: Path | None) -> None:
    figures = [*compare_corpus(folder, gpu, cache), *host_figures(gpu), *modelled_figures(gpu, cache)]
    print(f"On {gpu}, beside Intel's driver {intel_version()}:\n")
    print_figures(figures)
    if chart:
        ratios = {
            figure.label: figure.ratio for figure in figures if figure.label and figure.ratio is not None
        }
        draw(ratios, f"Cruller / Intel's driver {intel_version()} on {gpu} (lower is better)", chart)
    print_growth(LARGE_KERNEL, gpu)


def main() -> None:
    arguments = parse_arguments()
    if "gpu" in arguments:
        # A corpus would take an unknown GPU for a failure of each program.
        run([*simulated(arguments.gpu), "true"])
    match arguments.mode:
        case "all":
            compare_all(arguments.folder, arguments.gpu, arguments.cache, arguments.chart)
        case "corpus":
            print_figures(compare_corpus(arguments.folder, arguments.gpu, arguments.cache, arguments.kernels))
        case "host":
            print_figures(host_figures(arguments.gpu))
        case "growth":
            print_growth(arguments.instructions, arguments.gpu)
        case "simulators":
            compare_simulators(arguments.match, DRIVERS[arguments.driver])
        case "intel":
            ratios = compare_benchmarks(arguments.gpu, arguments.match, arguments.cache)
            if arguments.chart:
                ordered = dict(sorted(ratios.items(), key=lambda item: item[1]))
                draw(ordered, "Modelled time, Cruller / Intel's driver (lower is better)", arguments.chart)


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(f"compare.py: {error}")
