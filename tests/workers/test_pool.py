"""The worker process: its limits, its deaths, and what cannot disturb it."""

import json
import os
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rvc_verify import InputError
from rvc_verify.cli import main
from rvc_verify.workers import pool

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")
PATIENCE = 120
JOBS = """
import os

def noisy(x):
    print("noise", flush=True)
    os.write(1, b"\\x00\\x01 from C")
    return x, os.read(0, 10)

def two_then_death():
    yield 1
    yield 2
    os.write(2, b"out of cheese\\n")
    os._exit(9)

SQUARES = {}

def square(x):
    known = sorted(SQUARES)
    SQUARES[x] = x * x
    return os.getpid(), known

def long_call():
    yield os.getpid()
    yield sum(range(10**15))
"""


@pytest.fixture
def fresh(monkeypatch, tmp_path):
    """Workers of the test's own, which can import JOBS."""
    (tmp_path / "odd_jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(pool, "idle", [])
    yield
    pool.stop_all()


@pytest.fixture
def doomed(fresh, monkeypatch):
    monkeypatch.setattr(pool, "START", "import os; os.kill(os.getpid(), 9)")


def test_what_a_job_adds_to_a_shared_table_reaches_the_other_workers_while_that_is_in_use(fresh):
    def square(x):
        return pool.call("odd_jobs:square", x, timeout=PATIENCE)

    with pool.SharedTable("odd_jobs:SQUARES").in_use():
        first, _ = square(1)
        with pool.hired() as busy:  # so another starts
            second, known = square(2)
        pool.release(busy)
        assert second != first and known == [1]
        assert square(3) == (first, [1, 2])
    with pool.hired() as busy:
        assert square(4) == (second, [1, 2])
    pool.release(busy)


def test_a_worker_is_kept_between_jobs_and_outlives_the_thread_that_started_it(fresh):
    with ThreadPoolExecutor(1) as threads:
        first = threads.submit(pool.call, "os:getpid", timeout=PATIENCE).result()
    with pytest.raises(InputError, match="cannot be the name"):
        pool.call("rvc_verify.language:check_name", "1x", timeout=PATIENCE)
    assert {pool.call("os:getpid", timeout=PATIENCE) for _ in range(500)} == {first}


def test_stray_output_and_input_do_not_reach_the_protocol(fresh, monkeypatch):
    monkeypatch.setattr(pool, "START", f"print('a banner', end='', flush=True)\n{pool.START}")
    assert [pool.call("odd_jobs:noisy", k, timeout=PATIENCE) for k in range(2)] == [(0, b""), (1, b"")]


def test_a_death_comes_after_the_values_and_says_how(fresh):
    values = []
    with pool.deaths() as died, pytest.raises(pool.Died, match="exit status 9, after printing 'out of cheese'"):
        for value in pool.stream("odd_jobs:two_then_death", timeout=PATIENCE):
            values.append(value)
    assert (values, len(died), pool.busy) == ([1, 2], 1, set())


def test_an_overrun_and_an_exception_are_no_deaths(fresh):
    with pool.deaths() as died:
        with pytest.raises(pool.TimedOut):
            pool.call("time:sleep", 1000, timeout=0.01)
        with pytest.raises(pool.Crashed, match="ZeroDivisionError"):
            pool.call("operator:truediv", 1, 0, timeout=PATIENCE)
    assert not died


@linux
def test_memory_is_capped(fresh):
    with pytest.raises(pool.OutOfMemory, match="2 GB"):
        pool.call("builtins:bytearray", 3 * 2**30, timeout=PATIENCE)


@linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_no_worker_outlives_its_parent(fresh, tmp_path, name):
    script = "from rvc_verify.workers import pool\n"
    script += "for pid in pool.stream('odd_jobs:long_call', timeout=1000): print(pid, flush=True)"
    settings = os.environ | {"PYTHONPATH": str(pool.HOME)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=settings, stdout=subprocess.PIPE) as parent:
        worker = os.pidfd_open(int(parent.stdout.readline()))
        parent.send_signal(getattr(signal, name))
    ended = select.select([worker], [], [], 30)[0]
    if not ended:
        signal.pidfd_send_signal(worker, signal.SIGKILL)
    os.close(worker)
    assert ended


@linux
def test_each_command_reports_a_death_and_does_not_pass(doomed, tmp_path, capsys):
    claims = tmp_path / "paper.toml"
    claims.write_text("[claim.c]\nassume = 'k >= 1'\nintegers = 'k'\nshow = 'abs(k - 654321) > 0'\ncite = 'folklore'")
    certificate = Path(__file__).parents[1] / "kernel/certificates/proved-cosh.json"
    for words in (["prove", "1 < 2"], ["replay", certificate], ["verify", claims, "--only", "c"]):
        assert main([str(word) for word in words]) == (1 if words[0] == "replay" else 3)
        assert "worker process died: it was killed by SIGKILL" in capsys.readouterr().out


def test_the_users_modules_hide_none_of_ours(tmp_path):
    for name in ("random", "typing", "json", "fractions", "queue", "flint"):
        (tmp_path / f"{name}.py").write_text("print('mine')")
    command = [sys.executable, "-m", "rvc_verify", "prove", "exp(x) > 0", "--json", "--timeout", str(PATIENCE)]
    settings = os.environ | {"PYTHONPATH": str(pool.HOME)}
    done = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["verdict"] == "proved"
