"""Threads, signals, forks and clusters."""

import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from programs import MEDIAN_PATH, SUBTRACT, XOR_PATH, create_i32
from subprocesses import run_script

import tosa_opt

requires_unix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and Unix signals")


def test_one_model_serves_several_threads() -> None:
    model = tosa_opt.load(SUBTRACT, threads=1, plan_limit=3)

    def check_run(index: int) -> None:
        left = np.arange(1 + index % 7, dtype=np.int32) * index
        np.testing.assert_array_equal(model.run(left, left)["sum"], 2 * left)

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(check_run, range(300)))


@requires_unix
def test_ctrl_c_stops_a_long_loop() -> None:
    output = run_script("""
        import signal

        model = tosa_opt.load(COUNT, loop_limit=2**63)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            model.run(create_i32(1), create_i32(0))
        except KeyboardInterrupt:
            print("interrupted", model.run(create_i32(3), create_i32(1))[0])
    """)
    assert output == "interrupted [3]"


def test_a_run_releases_the_gil() -> None:
    # The other thread's run never ends. If it held the GIL, the main thread could not continue until the timeout.
    output = run_script("""
        import threading, time

        session = tosa_opt.load(COUNT, loop_limit=2**63).session()
        sys.setswitchinterval(1000)
        threading.Thread(target=session.run, args=(create_i32(1), create_i32(0)), daemon=True).start()
        try:
            while True:
                session.get_output(0)
                time.sleep(0.001)
        except RuntimeError as error:
            print(error)
    """)
    assert output.startswith("the session is already running")


@requires_unix
def test_a_model_and_a_session_survive_a_fork() -> None:
    output = run_script("""
        import os

        model, matrix = tosa_opt.load(SQUARE_MATRIX, threads=2), np.ones((1, 256, 256), np.float32)
        session = model.session()

        def check_runs():
            for _ in range(5):
                assert (model.run(matrix)[0] == 256).all() and (session.run(matrix)[0] == 256).all()

        check_runs()
        if os.fork() == 0:
            check_runs()
            sys.exit()
        check_runs()
        print(os.wait()[1])
    """)
    assert output == "0"


@requires_unix
def test_a_fork_while_another_thread_plans_does_not_deadlock() -> None:
    output = run_script("""
        import itertools, os, signal, threading

        model, is_done = tosa_opt.load(XOR_PATH, threads=1, plan_limit=1), threading.Event()

        def plan_new_shapes():
            for batch_size in itertools.takewhile(lambda _: not is_done.is_set(), itertools.cycle([1, 2])):
                model.run(np.zeros((batch_size, 2), np.float32))

        thread = threading.Thread(target=plan_new_shapes)
        thread.start()
        statuses = set()
        for _ in range(20):
            if os.fork() == 0:
                signal.alarm(5)
                os._exit(int(model.run(np.ones((3, 2), np.float32))[0].any()))
            statuses.add(os.wait()[1])
        is_done.set()
        thread.join()
        print(statuses)
    """)
    assert output == "{0}"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_writing_files_installs_no_signal_handler(tmp_path_factory: pytest.TempPathFactory) -> None:
    path = tmp_path_factory.mktemp("output") / "model.tosa"
    output = run_script(f"""
        import re

        def get_caught_signals():
            # The C library reserves the signals from 32 on.
            return int(re.search(r"SigCgt:\\s(\\w+)", Path("/proc/self/status").read_text())[1], 16) % 2**31

        signals = get_caught_signals()
        tosa_opt.optimize(format_identity("1xf32"), ["--tosa-serialize=tosa-flatbuffer-filename={path}"])
        print(get_caught_signals() == signals)
    """)
    assert output == "True"
    assert path.exists()


def test_a_copy_keeps_the_options() -> None:
    model = tosa_opt.load(MEDIAN_PATH, kernels={"sort": np.sort}, backend="reference")
    for other in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert other.inputs == model.inputs
        assert other.run(create_i32(9, 1, 7, 3, 5))["median"] == 5


def test_a_dask_cluster_scores_batches() -> None:
    batches = np.random.default_rng(0).integers(0, 2, (6, 50, 2))
    xor = tosa_opt.load(XOR_PATH, threads=1)
    median = tosa_opt.load(MEDIAN_PATH, kernels={"sort": lambda values: np.sort(values)[::-1]})
    cluster = LocalCluster(n_workers=2, threads_per_worker=2, processes=True, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        remote_xor = client.scatter(xor, broadcast=True)
        futures = [client.submit(lambda model, bits: model.run(bits), remote_xor, batch.astype(np.float32)) for batch in batches]
        results = [outputs["xor"] for outputs in client.gather(futures)]
        assert client.submit(median.run, create_i32(9, 1, 7, 3, 5)).result()["median"] == 5
    np.testing.assert_array_equal(results, batches[..., 0] ^ batches[..., 1])
