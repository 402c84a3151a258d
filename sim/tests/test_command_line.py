"""cruller-sim as its user sees it. CRULLER_BUILD names the build tree."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ["CRULLER_BUILD"])
SIM = BUILD / "bin/cruller-sim"
NODE_TEST = BUILD / "tests/sim_i915_test"
FAMILIES_TEST = BUILD / "tests/sim_families_test"
FAMILIES = ["skl", "kbl", "cfl", "bxt", "glk", "bdw", "chv", "icl", "ehl", "hsw", "ivb", "byt"]
INTEL = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/intel.icd"}

LAUNCH = """
import sys, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
kernel = cl.Program(context, "kernel void k(global volatile int* p) { %s }" % sys.argv[1]).build(cache_dir=False).k
buffer = cl.Buffer(context, 0, 4096)
for groups in (1, 3):
    kernel(queue, (8 * groups,), (8,), buffer)
queue.finish()
"""


def sim(*words, env=None):
    inherited = {name: value for name, value in os.environ.items() if name != "OCL_ICD_VENDORS"}
    return subprocess.run(
        [SIM, *words], capture_output=True, text=True, timeout=60, check=False, env=inherited | (env or {})
    )


@pytest.mark.parametrize(
    ("suite", "flag"),
    [
        ("Node", "--strict"),
        ("NoLlc", "--gpu=glk"),
        ("Watchdog", "--watchdog=0.2"),
        ("InjectHang", "--inject=hang"),
        ("InjectEnomem", "--inject=enomem=3"),
        ("InjectEintr", "--inject=eintr"),
        ("InjectEagain", "--inject=eagain"),
        ("InjectNoPermission", "--inject=no-permission"),
        ("InjectSmallAddressSpace", "--inject=small-address-space=16"),
    ],
)
def test_node(suite, flag):
    result = sim(flag, NODE_TEST, f"--gtest_filter={suite}.*")
    assert result.returncode == 0 and "[       OK ]" in result.stdout, result.stdout + result.stderr


@pytest.mark.parametrize("gpu", FAMILIES)
def test_family(gpu: str) -> None:
    runs = {
        "Family": ["--inject=eintr"],
        "Strict": ["--strict"],
        "InjectHang": ["--inject=hang"],
        "InjectOldKernel": ["--inject=old-kernel"],
        "InjectSmallAddressSpace": ["--inject=small-address-space=16"],
    }
    if gpu not in ("ivb", "byt"):
        runs["Fuse"] = ["--fuse=0", "--fuse=1.2"]
    for suite, flags in runs.items():
        result = sim("--gpu", gpu, *flags, FAMILIES_TEST, f"--gtest_filter={suite}.*")
        assert result.returncode == 0 and "[       OK ]" in result.stdout, result.stdout + result.stderr


def test_a_gpu_can_claim_to_be_another() -> None:
    read_id = ["cat", "/sys/class/drm/renderD128/device/device"]
    assert sim("--inject=unknown-gpu=0x0126", *read_id).stdout == "0x0126\n"
    assert sim("--inject=unknown-gpu=0x10000", *read_id).returncode == 125


def test_status_and_arguments_pass_through():
    result = sim("sh", "-c", 'echo "$@"; exit 3', "sh", "--gpu", "--", "a,b", "[c]", "")
    assert (result.returncode, result.stdout) == (3, "--gpu -- a,b [c] \n")
    assert sim("--", "sh", "-c", "kill -TERM $$").returncode == 128 + signal.SIGTERM
    assert sim("/no-such-program").returncode == 127


def test_a_signal_reaches_the_command_and_nothing_is_left(tmp_path):
    command = [SIM, "sh", "-c", "echo; exec sleep 60"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(10) == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ([], "COMMAND"),
        (["--fast", "true"], "--fast"),
        (["--gpu", "tgl", "true"], "skl"),
        (["--inject", "fire", "true"], "fire"),
        (["--inject", "enomem=0", "true"], "positive"),
        (["--watchdog", "nan", "true"], "--watchdog"),
        (["--stats", "/no/such/folder/file", "true"], "/no/such/folder/file"),
    ],
)
def test_bad_flags_are_explained(words, hint):
    result = sim(*words)
    assert result.returncode == 125 and hint in result.stderr


def test_chooses_the_gpu_and_the_driver():
    assert sim("--gpu", "0x1916", "cat", "/sys/class/drm/card0/device/device").stdout == "0x1916\n"
    assert sim("sh", "-c", 'cat "$OCL_ICD_VENDORS"/*').stdout.endswith("/libcruller.so\n")
    assert sim("printenv", "OCL_ICD_VENDORS", env=INTEL).stdout.strip() == INTEL["OCL_ICD_VENDORS"]


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@" 2>/dev/null; true', "sh"]])
def test_a_broken_rule_ends_in_a_report(wrapper):
    result = sim(*wrapper, NODE_TEST, "--gtest_filter=Faulting.*")
    assert result.returncode == 86
    assert result.stderr.count("rule broken: unmapped-address") == 1 and "0xbad000" in result.stderr


def test_statistics_come_in_order(tmp_path):
    path = tmp_path / "stats"
    result = sim("--stats", path, sys.executable, "-c", LAUNCH, "p[get_global_id(0)] = 1;", env=INTEL)
    assert result.returncode == 0, result.stderr
    first, second = map(json.loads, path.read_text().splitlines())
    assert (first["threads"], second["threads"]) == (1, 3)
    assert all(first[key] > 0 for key in ("simd", "instructions", "messages", "cache_lines", "cycles"))


def test_an_endless_kernel_is_a_hang_to_intels_driver():
    result = sim("--watchdog=0.2", sys.executable, "-c", LAUNCH, "while (*p != 12345);", env=INTEL)
    assert "GPU HANG" in result.stderr and result.returncode not in (0, 86)


def test_a_form_without_a_witness_is_refused(tmp_path):
    log = tmp_path / "forms"
    check = [sys.executable, Path(__file__).parents[2] / "scripts/check_forms.py", log]
    sim("--forms", log, sys.executable, "-c", LAUNCH, "p[get_global_id(0)] = 1;", env=INTEL)
    assert {"GPGPU_WALKER", "PIPE_CONTROL cs_stall=1", "message end of thread"} <= set(
        log.read_text().splitlines()
    )
    assert "sequence GPGPU_WALKER MEDIA_STATE_FLUSH\n" in log.read_text()
    assert subprocess.run(check, check=False).returncode == 0
    assert subprocess.run([*check, "--gpu", "hsw"], capture_output=True, check=False).returncode == 1
    log.write_text(log.read_text() + "GPGPU_WALKER simd=3\n")
    result = subprocess.run(check, capture_output=True, text=True, check=False)
    assert result.returncode == 1 and "GPGPU_WALKER simd=3" in result.stdout
