"""The driver inside a process: the cache, the compiler, faults, and being a good guest.

CRULLER_BUILD names the build tree. Each test runs a PyOpenCL script of its own on the virtual GPU.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent

import pytest

BUILD = Path(os.environ["CRULLER_BUILD"])
HERE = Path(__file__).parent

PRELUDE = """
import os, signal, sys, time
import numpy as np, pyopencl as cl

def connect():
    global context, queue
    platform, = (p for p in cl.get_platforms() if p.name == "Cruller")
    context = cl.Context(platform.get_devices())
    queue = cl.CommandQueue(context)

def build(value="42", before="", options=b""):
    program = cl._cl._Program(context, before + "\\nkernel void answer(global int* p) { *p = %s; }" % value)
    program._build(options)
    return program

def launch(program):
    buffer = cl.Buffer(context, 0, 4)
    kernel = cl.Kernel(program, "answer")
    kernel.set_arg(0, buffer)
    return buffer, cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,))

def answer(program):
    result = np.zeros(1, np.int32)
    cl.enqueue_copy(queue, result, launch(program)[0])
    return result[0]

def compilers():
    return [int(pid) for pid in open(f"/proc/self/task/{os.getpid()}/children").read().split()]
"""


@pytest.fixture
def run(tmp_path):
    def run_script(script, *flags, connect=True, **variables):
        environment = {
            "OCL_ICD_VENDORS": BUILD / "cruller.icd",
            "XDG_CACHE_HOME": tmp_path,
            "OPENBLAS_NUM_THREADS": "1",
        }
        text = PRELUDE + ("connect()\n" if connect else "") + dedent(script)
        command = [BUILD / "bin/cruller-sim", *(flags or ["--strict"]), "--", sys.executable, "-c", text]
        result = subprocess.run(
            command,
            capture_output=True,
            check=False,
            text=True,
            timeout=120,
            cwd=tmp_path,
            env=os.environ | environment | variables,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    return run_script


def cache_events(result):
    return re.findall(r"^cruller: cache (\w+)", result.stderr, re.MULTILINE)


def test_warm_cache_and_transfers_start_no_compiler(run, tmp_path):
    script = """
        assert answer(build()) == 42
        cl.enqueue_fill_buffer(queue, cl.Buffer(context, 0, 1 << 20), np.int32(1), 0, 1 << 20).wait()
        print(len(compilers()))
    """
    assert [run(script).stdout for _ in range(2)] == ["1\n", "0\n"]
    assert (tmp_path / "cruller").stat().st_mode & 0o777 == 0o700


def test_cache_follows_included_files_and_heals(run):
    result = run(
        """
        import pathlib
        near, far = pathlib.Path("near"), pathlib.Path("far")
        near.mkdir(), far.mkdir()
        included = lambda: answer(build("N", '#include "n.h"', b"-I near -I far"))
        (far / "n.h").write_text("#define N 1")
        assert included() == included() == 1
        (far / "n.h").write_text("#define N 2")
        assert included() == 2
        (near / "n.h").write_text("#define N 3")
        assert included() == 3
        entry, = pathlib.Path("cruller").iterdir()
        entry.write_bytes(entry.read_bytes()[:-1])
        assert included() == included() == 3
        """,
        CRULLER_DEBUG="cache",
    )
    assert cache_events(result) == ["miss", "hit", "stale", "stale", "corrupt", "hit"]


def test_cache_keeps_the_latest_used_within_its_cap(run, tmp_path):
    result = run(
        """
        for value in (1, 2, 1, 3, 1, 2):
            build(value, "//" + "x" * 400_000)
            time.sleep(0.02)
        """,
        CRULLER_DEBUG="cache",
        CRULLER_CACHE_MB="1",
    )
    assert cache_events(result) == ["miss", "miss", "hit", "miss", "hit", "miss"]
    assert sum(entry.stat().st_size for entry in (tmp_path / "cruller").iterdir()) <= 1 << 20


def test_cache_that_is_off_or_unusable_only_costs_time(run, tmp_path):
    run("""
        import resource
        os.environ["CRULLER_CACHE_MB"] = "0"
        assert answer(build()) == 42 and not os.path.exists("cruller")
        del os.environ["CRULLER_CACHE_MB"]
        open("cruller", "w").close()
        assert answer(build()) == 42
        os.remove("cruller"), os.mkdir("cruller"), os.chmod("cruller", 0o777)
        assert answer(build()) == 42 and not os.listdir("cruller")
        os.chmod("cruller", 0o700)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))  # As on a full disk.
        build()
        assert not os.listdir("cruller")
    """)


def test_processes_race_on_the_cache(run, tmp_path):
    script = "for value in range(6): assert answer(build(value)) == value"
    with ThreadPoolExecutor() as pool:
        list(pool.map(run, [script] * 3))
    assert len(list((tmp_path / "cruller").iterdir())) == 6


def test_binaries_of_every_format_version_still_build(run):
    run(f"""
        import pathlib
        paths = list(pathlib.Path("{HERE}/binaries").glob("version-*.bin"))
        assert paths
        for path in paths:
            program = cl._cl._Program(context, context.devices, [path.read_bytes()])
            program._build(b"")
            assert answer(program) == 42
    """)


def test_killed_compiler(run):
    run("""
        import threading
        build(1)
        os.kill(compilers()[0], signal.SIGKILL)
        assert answer(build(2)) == 2, "an idle compiler's death is not noticed"

        def kill_all():
            while killing:
                for pid in compilers():
                    try:
                        os.kill(pid, signal.SIGKILL)
                    except ProcessLookupError:
                        pass
        killing = True
        thread = threading.Thread(target=kill_all)
        thread.start()
        program = cl._cl._Program(context, "".join(f"kernel void k{i}() {{}}" for i in range(5000)))
        try:
            program._build(b"")
        except cl.Error as error:
            code = error.code
        killing = False
        thread.join()
        assert code == cl.status_code.BUILD_PROGRAM_FAILURE
        assert "crashed" in program.get_build_info(context.devices[0], cl.program_build_info.LOG)
        assert answer(build(3)) == 3
    """)


def test_host_that_ignores_children_and_closes_standard_descriptors(run):
    run("""
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.close(0), os.close(1)
        build(1)
        os.kill(compilers()[0], signal.SIGKILL)
        assert answer(build(2)) == 2
        cl.unload_platform_compiler(context.devices[0].platform)
        assert compilers() == []
    """)


def test_exit_with_work_in_flight_leaves_no_compiler(run):
    result = run("""
        import ctypes
        program = build()
        kept = [launch(program) for _ in range(200)]
        print(*compilers(), flush=True)
        ctypes.CDLL(None).exit(0)
    """)
    status = Path(f"/proc/{int(result.stdout)}/status")
    waiter = f"while grep -qs '^State:.[^Z]' {status}; do sleep 0.05; done"
    subprocess.run(["sh", "-c", waiter], timeout=5, check=True)


def test_forked_child_needs_a_new_context_and_leaves_its_parent_alone(run):
    run("""
        program = build(1)
        buffer, event = launch(program)
        event.wait()
        if os.fork() == 0:
            try:
                queue.finish()
            except cl.Error:
                del program, buffer, event
                connect()
                os._exit(0 if answer(build(2)) == 2 else 1)
            os._exit(1)
        assert os.wait()[1] == 0
        assert answer(program) == 1 and answer(build(3)) == 3
    """)


def test_signal_handlers_are_left_alone_and_dlclose_is_safe(run):
    run(
        f"""
        import ctypes, _ctypes
        handled = lambda: [int(line.split()[1], 16) & 0x7FFFFFFF for line in open("/proc/self/status") if line.startswith(("SigCgt", "SigIgn", "SigBlk"))]
        before = handled()
        connect()
        buffer, event = launch(build())
        library = ctypes.CDLL("{BUILD}/lib/cruller/libcruller.so")
        _ctypes.dlclose(library._handle), _ctypes.dlclose(library._handle)
        assert answer(build()) == 42 and handled() == before
        """,
        connect=False,
    )


@pytest.mark.parametrize("first", ["a", "z"])
def test_beside_other_drivers(run, tmp_path, first):
    vendors = tmp_path / "vendors"
    vendors.mkdir()
    (vendors / f"{first}.icd").symlink_to(BUILD / "cruller.icd")
    for name in ("pocl", "intel"):
        (vendors / f"{name}.icd").symlink_to(f"/etc/OpenCL/vendors/{name}.icd")
    script = f"""
        platforms = sorted(cl.get_platforms(), key=lambda p: p.name, reverse={first == "z"})
        assert len(platforms) == 3
        for platform in platforms:
            context = cl.Context(platform.get_devices())
            queue = cl.CommandQueue(context)
            assert answer(build()) == 42
    """
    run(script, "--seed=1", connect=False, OCL_ICD_VENDORS=vendors)


def test_no_device_is_silent_and_cruller_info_says_why(run):
    script = f"""
        import subprocess
        platform, = cl.get_platforms()
        assert platform.get_devices() == []
        info = subprocess.run("{BUILD}/bin/cruller-info", capture_output=True, text=True)
        assert info.returncode == 1 and "Permission denied" in info.stdout and "group" in info.stdout
    """
    result = run(script, "--inject=no-permission", connect=False)
    assert result.stdout + result.stderr == ""


def test_hang_fails_the_events_and_a_new_context_works(run):
    script = """
        program = build()
        gate = cl.UserEvent(context)
        cl.enqueue_barrier(queue, wait_for=[gate])
        buffer, kernel = launch(program)
        read = cl.enqueue_copy(queue, np.zeros(1, np.int32), buffer, is_blocking=False)
        gate.set_status(0)
        for call in (queue.finish, lambda: launch(program)):
            try:
                call()
                sys.exit("the hang went unreported")
            except cl.Error as error:
                assert error.code == cl.status_code.OUT_OF_RESOURCES
        assert kernel.command_execution_status < 0 and read.command_execution_status < 0
        connect()
        assert answer(build()) == 42
    """
    assert "the GPU hung" in run(script, "--strict", "--inject=hang").stderr


@pytest.mark.parametrize("fault", ["eintr", "eagain", "small-address-space"])
def test_faults_that_need_not_be_felt(run, fault):
    run("assert answer(build()) == 42", "--strict", f"--inject={fault}")


@pytest.mark.parametrize("allocation", range(1, 8))
def test_lack_of_memory_gives_an_error_and_the_next_try_works(run, allocation):
    script = """
        for attempt in range(2):
            try:
                connect()
                assert answer(build()) == 42
                sys.exit(0)
            except cl.Error as error:
                assert error.code in (-4, -5, -6, -14)
        sys.exit("the failure lasted")
    """
    run(script, "--strict", f"--inject=enomem={allocation}", connect=False)


def test_debug_words(run):
    script = """
        answer(build())
        try:
            cl.Buffer(context, 0, 1 << 60)
        except cl.Error:
            pass
    """
    assert run(script).stderr == ""
    report = run(script, CRULLER_DEBUG="errors,batch,asm").stderr
    for expected in ("clCreateBuffer: the size is zero or above", "GPGPU_WALKER", "send"):
        assert expected in report


def test_launches_share_a_batch_and_its_state(run):
    script = """
        kernel, buffer, gate = cl.Kernel(build(), "answer"), cl.Buffer(context, 0, 4), cl.UserEvent(context)
        kernel.set_arg(0, buffer)
        for _ in range(50):
            cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,), wait_for=[gate])
        gate.set_status(0)
        queue.finish()
    """
    dump = run(script, CRULLER_DEBUG="batch").stderr
    names = ("cruller: batch", "MEDIA_VFE_STATE", "MEDIA_INTERFACE_DESCRIPTOR_LOAD", "GPGPU_WALKER")
    assert [dump.count(name) for name in names] == [1, 1, 1, 50]
