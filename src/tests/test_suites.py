"""Other people's tests of the API, and the installed tree. CRULLER_BUILD names the build tree."""

import os
import re
import subprocess
import sys
from pathlib import Path

BUILD = Path(os.environ["CRULLER_BUILD"])

PIGLIT_FAULTS = {
    "api/clcreateprogramwithbinary",  # Makes a kernel before it builds.
    "api/clgetcommandqueueinfo",  # Wants CL_QUEUE_SIZE of a host queue.
    "api/clgetdeviceinfo",  # Wants "OpenCL 1.1" from a 3.0 device.
    "api/clgetextensionfunctionaddressforplatform",  # Its null platform never gets past the loader.
}


def output_of(*command, **variables):
    result = subprocess.run(
        command, capture_output=True, check=False, text=True, timeout=250, env=os.environ | variables
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def simulated(*command, **variables):
    return output_of(BUILD / "bin/cruller-sim", "--strict", "--", *command, **variables)


def test_clinfo():
    report = simulated("clinfo")
    assert re.search(r"multiple \(kernel\) +\d", report) and not re.search(
        r"<.*(error|size mismatch)", report
    )


def test_piglit(tmp_path):
    simulated("piglit", "run", "cl", "-1", "-o", "-l", "dummy", "-t", "^(api|custom)@", tmp_path)
    results = dict(
        re.findall(r"^(\w+/.*): (\w+)$", output_of("piglit", "summary", "console", tmp_path), re.MULTILINE)
    )
    assert len(results) > 50
    assert {name for name, result in results.items() if result != "pass"} <= PIGLIT_FAULTS


def test_pyopencl():
    files = [
        f"/usr/share/doc/python-pyopencl-doc/examples/test_{name}.py" for name in ("wrapper", "enqueue_copy")
    ]
    report = simulated(
        sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *files, PYOPENCL_TEST="0:0"
    )
    assert int(re.search(r"(\d+) passed", report)[1]) >= 44


def test_installed_tree_works_where_it_lands(tmp_path):
    output_of("cmake", "--install", BUILD, "--prefix", "/opt/cruller", DESTDIR=tmp_path)
    library = (tmp_path / "etc/OpenCL/vendors/cruller.icd").read_text().strip()
    assert library.startswith("/opt/cruller/")
    programs = tmp_path / "opt/cruller/bin"
    variables = {"OCL_ICD_VENDORS": f"{tmp_path}{library}", "CRULLER_CACHE_MB": "0"}
    assert "Driver     Cruller" in output_of(programs / "cruller-sim", programs / "cruller-info", **variables)
    assert "[SUCCESS]" in output_of(
        programs / "cruller-sim", programs / "utest_run", "runtime_sub_buffers", **variables
    )
