"""The faults that cruller-sim injects. tests/test_info.py has those that leave no device."""

import os
import re
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest
from scripted import BUILD, run

# With relocations and with fixed addresses.
GPUS = ["hsw", "skl"]


@pytest.mark.parametrize("gpu", GPUS)
def test_hang_fails_the_events_and_a_new_context_works(gpu: str) -> None:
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
    assert "the GPU hung" in run(script, "--strict", f"--gpu={gpu}", "--inject=hang").stderr


def test_hang_spares_earlier_batches_and_other_contexts() -> None:
    script = """
        program = build(1)
        buffer, earlier = launch(program)
        earlier.wait()
        buffer, lost = launch(program)
        try:
            lost.wait()
        except cl.Error as error:
            assert error.code == cl.status_code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        assert earlier.command_execution_status == 0 and lost.command_execution_status < 0
        context, queue = bystander
        assert answer(build(2)) == 2
    """
    run("bystander = context, queue\nconnect()" + dedent(script), "--strict", "--inject=hang=2")


@pytest.mark.parametrize("fault", ["eintr", "eagain"])
def test_interrupted_calls_are_made_again(fault: str) -> None:
    run("assert answer(build()) == 42", "--strict", f"--inject={fault}")


# On Haswell the kernel finds room when a batch is submitted, and on Skylake the driver at the allocation.
@pytest.mark.parametrize("gpu", GPUS)
def test_full_address_space_gives_an_error_until_there_is_room(gpu: str) -> None:
    script = """
        device = context.devices[0]
        assert device.global_mem_size <= 256 << 20 and not device.svm_capabilities
        source = "kernel void all(%s) { *p0 = 1; }" % ", ".join(f"global int* p{i}" for i in range(5))
        program = cl._cl._Program(context, source)
        program._build(b"")

        def use(size):
            kernel = cl.Kernel(program, "all")
            buffers = [cl.Buffer(context, 0, size) for _ in range(5)]
            for index, buffer in enumerate(buffers):
                kernel.set_arg(index, buffer)
            cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,))
            queue.finish()

        try:
            use(64 << 20)
            sys.exit("five buffers of 64 MiB fit into 256 MiB")
        except cl.Error as error:
            assert error.code == cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE, error
        use(32 << 20)
        assert answer(build()) == 42
    """
    run(script, "--strict", f"--gpu={gpu}", "--inject=small-address-space=256")


def test_buffers_that_were_released_in_flight_make_room() -> None:
    script = """
        for _ in range(4):
            buffer = cl.Buffer(context, 0, 90 << 20)
            cl.enqueue_fill_buffer(queue, buffer, np.int32(1), 0, buffer.size)
            buffer.release()
        queue.finish()
    """
    run(script, "--strict", "--inject=small-address-space=256")


def test_small_buffers_that_stay_do_not_cut_up_the_address_space() -> None:
    script = """
        kept = []
        for mebibytes in 20, 40, 60, 80:
            large = cl.Buffer(context, 0, mebibytes << 20)
            kept.append(cl.Buffer(context, 0, 4096))
            large.release()
        kept += [cl.Buffer(context, 0, 80 << 20) for _ in range(2)]
    """
    run(script, "--strict", "--inject=small-address-space=256")


@pytest.mark.parametrize("manner", [[], ["held"]])
@pytest.mark.parametrize("gpu", GPUS)
def test_lack_of_memory_at_each_allocation_gives_an_error_and_leaks_nothing(
    tmp_path: Path, gpu: str, manner: list[str]
) -> None:
    def attempt(allocation: int) -> list[str]:
        simulator = [
            str(BUILD / "bin/cruller-sim"),
            "--strict",
            f"--gpu={gpu}",
            f"--inject=enomem={allocation}",
        ]
        command = [*simulator, str(BUILD / "tests/lack_of_memory"), *manner]
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        return subprocess.check_output(command, env=environment, text=True, timeout=120).splitlines()

    (usual,) = attempt(1 << 30)
    outcomes = [attempt(allocation) for allocation in range(1, 17)]
    assert [lines[-1] for lines in outcomes] == [usual] * len(outcomes)
    # CL_MEM_OBJECT_ALLOCATION_FAILURE or CL_OUT_OF_RESOURCES. The driver gets round a few failures, and
    # the last tries meet none.
    errors = [lines[0] for lines in outcomes if len(lines) > 1]
    assert len(errors) >= 9 and all(re.search(r"error -[45]\b", error) for error in errors), errors
    assert outcomes[-3:] == [[usual]] * 3
