"""The command lines of the programs, and the examples."""

import json
import re

import numpy as np
import pytest
from conftest import BIN, BUILD, ROOT, SIMULATED, run

UTEST_RUN = BIN / "utest_run"
BENCHMARK_RUN = BIN / "benchmark_run"
POCL = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}
NAMED_UTESTS = [
    "compiler_workgroup_broadcast",
    *(f"compiler_workgroup_reduce_{op}_{name}" for op in ("add", "min", "max") for name in ("uint", "float")),
    "compiler_half_dot",
    "compiler_half_length",
    "builtin_max_sub_group_size",
    "builtin_num_sub_groups",
    "builtin_sub_group_id",
    "builtin_sub_group_size",
]


def cases(output, verdict):
    return sorted(re.findall(rf"^(\w+)\(\).*    \[{verdict}\]$", output, re.MULTILINE))


def test_results_come_from_executed_code():
    passing = run(*SIMULATED, UTEST_RUN, *NAMED_UTESTS)
    assert cases(passing.stdout, "SUCCESS") == sorted(NAMED_UTESTS)
    failing = run(*SIMULATED, "--no-exec", UTEST_RUN, *NAMED_UTESTS, status=1)
    assert cases(failing.stdout, "FAILED") == sorted(NAMED_UTESTS)
    run(*SIMULATED, "--no-exec", BENCHMARK_RUN, "--once", "benchmark_copy_buffer_uchar", status=1)


@pytest.mark.parametrize("words", [[], ["-c"], ["--casename"], ["-j", "2"], ["-a"], ["-n"]])
def test_utest_run_runs_one_case(words):
    output = run(*SIMULATED, UTEST_RUN, *words, "compiler_vector_add").stdout
    assert "\ncompiler_vector_add()    [SUCCESS]\n" in output
    assert re.search(r"^Device: .*Intel.*simulator", output, re.MULTILINE)
    assert "  total: 1\n" in output


def test_jobs_share_the_cases_and_report_failures():
    output = run(*SIMULATED, "--no-exec", UTEST_RUN, "-j", "3", *NAMED_UTESTS[-4:], status=1).stdout
    assert cases(output, "FAILED") == sorted(NAMED_UTESTS[-4:])
    assert "  fail: 4\n" in output


def test_lists():
    assert set(NAMED_UTESTS) <= set(run(UTEST_RUN, "-l").stdout.split())
    assert run(UTEST_RUN, "-la").stdout == run(UTEST_RUN, "-l", "a").stdout
    assert run(UTEST_RUN, "-li").stdout == ""
    assert "benchmark_copy_buffer_ushort" in run(BENCHMARK_RUN, "-l").stdout.split()


@pytest.mark.parametrize("program", [UTEST_RUN, BENCHMARK_RUN])
@pytest.mark.parametrize(
    "words, hint",
    [
        (["nothing"], "nothing"),
        (["-j", "0"], "number"),
        (["--what"], "--help"),
        (["--platform", "none"], "none"),
    ],
)
def test_bad_words_are_explained(program, words, hint):
    assert hint in run(program, *words, status=2).stderr


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    "program, flag", [(UTEST_RUN, "--gtest_filter"), (BENCHMARK_RUN, "--benchmark_filter")]
)
def test_a_filter_that_matches_nothing_fails(program, flag, jobs):
    assert "No case matches" in run(*SIMULATED, program, f"{flag}=nothing", "-j", jobs, status=2).stderr


def test_another_platform_may_skip():
    output = run(UTEST_RUN, "--platform", "pocl", "compiler_vector_add", "compiler_recursion", **POCL).stdout
    assert "Portable Computing Language" in output
    assert cases(output, "SUCCESS") == ["compiler_vector_add"]
    assert cases(output, "SKIPPED") == ["compiler_recursion"]


def test_benchmark_run_prints_beignets_line_and_writes_json(tmp_path):
    report = tmp_path / "report.json"
    output = run(
        *SIMULATED, BENCHMARK_RUN, "-c", "benchmark_copy_buffer_uchar", f"--benchmark_out={report}"
    ).stdout
    assert re.search(r"^Device: .*Intel.*simulator", output, re.MULTILINE)
    (rate,) = re.findall(
        r"^benchmark_copy_buffer_uchar\(\)    \[Result: (\d+\.\d{3}) GB/S\]", output, re.MULTILINE
    )
    (entry,) = json.loads(report.read_text())["benchmarks"]
    assert entry["time_unit"] == "ns"
    assert float(rate) == pytest.approx(2 * 1920 * 1080 * 4 / entry["real_time"], abs=0.001)


def test_utest_run_finds_a_device_with_no_driver_installed(tmp_path):
    has_gpu = run(BIN / "cruller-info", status=None).returncode == 0
    output = run(UTEST_RUN, "compiler_vector_add", cwd=tmp_path, OCL_ICD_VENDORS=tmp_path).stdout
    assert cases(output, "SUCCESS") == ["compiler_vector_add"]
    assert ("runs on the virtual GPU" in output) != has_gpu


def test_cruller_info_and_clinfo_describe_the_device():
    assert "Intel" in run(*SIMULATED, BIN / "cruller-info").stdout
    output = run(*SIMULATED, "clinfo").stdout
    assert re.search(r"Platform Name +Cruller", output)
    assert not re.search(r"<.*error -?\d+>", output)


@pytest.mark.parametrize("form, text", [("llvm", "define "), ("ir", "vector_add"), ("asm", "send")])
def test_cruller_cc_prints(form, text):
    assert (
        text
        in run(BIN / "cruller-cc", "--gpu", "skl", ROOT / "kernels/vector_add.cl", f"--emit={form}").stdout
    )


def test_cruller_cc_writes_files(tmp_path):
    source = ROOT / "kernels/vector_add.cl"
    result = run(
        BIN / "cruller-cc",
        source,
        "--options",
        "-D vector_add=other",
        "--emit=isa",
        "-o",
        tmp_path,
        "--stats",
    )
    assert [re.sub(r"\d+", "N", path.name) for path in tmp_path.iterdir()] == ["other.simdN.isa"]
    assert "other" in result.stdout
    run(BIN / "cruller-cc", source, "-o", tmp_path / "program")
    assert (tmp_path / "program").stat().st_size > 0


def test_cruller_cc_names_the_bad_line(tmp_path):
    source = tmp_path / "bad.cl"
    source.write_text("kernel void k() {\n  oops;\n}\n")
    assert ":2:" in run(BIN / "cruller-cc", source, "-o", tmp_path / "program", status=1).stderr
    assert not (tmp_path / "program").exists()


def test_example_reduce():
    assert "sum is 499500000;" in run(*SIMULATED, BUILD / "tests" / "example_reduce").stdout


def test_example_normalise():
    assert "agrees" in run(*SIMULATED, "/usr/bin/python3", ROOT / "examples/normalise.py").stdout


def test_example_edges(tmp_path):
    run(*SIMULATED, "/usr/bin/python3", ROOT / "examples/edges.py", tmp_path / "edges.pgm")
    header, data = (tmp_path / "edges.pgm").read_bytes().split(b"\n", 1)
    assert header == b"P5 384 512 255"
    picture, edges = np.frombuffer(data, np.uint8).reshape(2, 256, 384).astype(float)
    assert (picture[128, 256], picture[0, 0]) == (255, 8)
    p = np.pad(picture, 1, "edge")
    across, down = p[:, 2:] - p[:, :-2], p[2:] - p[:-2]
    slope = np.hypot(
        across[:-2] + 2 * across[1:-1] + across[2:], down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    )
    np.testing.assert_allclose(edges, np.minimum(slope, 255), atol=0.6)
