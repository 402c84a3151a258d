"""The scripts that measure speed. Times vary, so only counts are checked."""

import re
from pathlib import Path

from conftest import BIN, ROOT, SIMULATED, run

COMPARE = ROOT / "scripts/compare.py"
KERNEL_COUNTS = ROOT / "scripts/kernel_counts.py"
SOURCE = "kernel void scale(global float* data) { data[get_global_id(0)] *= FACTOR; }\n"


def row(table: str, start: str) -> list[str]:
    (line,) = (line for line in table.splitlines() if line.startswith(f"| {start}"))
    return [cell.strip() for cell in line.split("|")[2:-1]]


def intel_listing(folder: Path) -> list[str]:
    """The instructions of SOURCE, as Intel's own tools print them."""
    build = "ocloc compile -file scale.cl -device skl -options -DFACTOR=3 -output scale -output_no_suffix"
    run(*build.split(), "--format", "patchtokens", cwd=folder)
    run("ocloc", "disasm", "-file", "scale", "-device", "skl", "-dump", "dump", cwd=folder)
    lines = run("iga64", "-d", "-p=9", folder / "dump/scale_KernelHeap.dat").stdout.splitlines()
    return [line for line in lines if line.strip() and not re.match(r"\s*(L\d+:|illegal|nop)", line)]


def test_a_corpus_is_counted_as_each_compilers_own_tools_count_it(tmp_path: Path) -> None:
    (tmp_path / "scale.cl").write_text(SOURCE)
    (tmp_path / "broken.cl").write_text("kernel void broken(")
    (tmp_path / "manifest.tsv").write_text("path\toptions\nscale.cl\t-DFACTOR=3\nbroken.cl\t\n")
    table = run(COMPARE, "corpus", tmp_path, "--kernels").stdout

    ours = run(BIN / "cruller-cc", tmp_path / "scale.cl", "--options=-DFACTOR=3", "--stats").stdout.split()
    instructions, sends = ours[ours.index("scale") + 2 :][:2]
    theirs = intel_listing(tmp_path)
    assert row(table, "scale.cl:scale")[1:4] == [
        f"{instructions} / {len(theirs)}",
        f"{sends} / {sum('send' in line for line in theirs)}",
        "0 / 0",
    ]
    assert row(table, "Programs that do not build")[:2] == ["1", "1"]


def test_a_folder_that_is_no_corpus_is_named(tmp_path: Path) -> None:
    assert "manifest.tsv" in run(COMPARE, "corpus", tmp_path, status=1).stderr


def test_worse_counts_fail(tmp_path: Path) -> None:
    kept = (ROOT / "tests/expected/counts.tsv").read_text()
    table = tmp_path / "counts.tsv"
    table.write_text(re.sub(r"(skl\tworkloads.stream\t\d+)\t\d+", r"\1\t5", kept) + "skl\tgone\t8\t1\t1\t0\n")
    result = run(KERNEL_COUNTS, "--file", table, status=1)
    assert "workloads.stream on skl: instructions went from 5" in result.stderr
    assert "gone on skl: counts are kept" in result.stderr


def test_host_cost_checks_its_result_and_times_launches() -> None:
    run(*SIMULATED, BIN / "host_cost")
    assert "microseconds a launch" in run(*SIMULATED, "--no-exec", BIN / "host_cost", 10).stdout
    assert "element" in run(*SIMULATED, "--no-exec", BIN / "host_cost", status=1).stderr
