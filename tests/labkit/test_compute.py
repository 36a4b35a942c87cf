import threading
import time

import numba
import pytest

from labkit import compute


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)


def test_results_keep_their_order_and_workers_start_no_threads():
    results = compute.in_threads(lambda item: (item, compute.thread_count()), range(9), "Work")
    assert results == [(item, 1) for item in range(9)]


def test_small_work_stays_in_the_calling_thread():
    threads = compute.in_threads(lambda _: threading.get_ident(), range(4), "Work", small=True)
    assert set(threads) == {threading.get_ident()}


def test_an_interruption_stops_the_items_under_way():
    started, finished = threading.Event(), []

    def work(item):
        if item == 0:
            started.wait()
            raise KeyboardInterrupt
        started.set()
        for _ in range(3000):
            compute.stop_if_abandoned()
            time.sleep(0.01)
        finished.append(item)

    with pytest.raises(KeyboardInterrupt):
        compute.in_threads(work, range(2), "Work")
    assert not finished


@pytest.mark.parametrize(("quiet_seconds", "shown"), [(-1, True), (1e9, False)])
def test_only_long_work_shows_a_bar(quiet_seconds, shown, monkeypatch, capsys):
    monkeypatch.setattr(compute, "QUIET_SECONDS", quiet_seconds)
    compute.in_threads(abs, range(3), "Counting")
    assert ("Counting" in "".join(capsys.readouterr())) == shown


def test_the_memory_limit_says_what_to_do_and_can_be_raised(monkeypatch):
    monkeypatch.delenv("LABKIT_MEMORY_GB", raising=False)
    with pytest.raises(ValueError, match="about 5.0 GB .* limit is 4 GB. Take a sample."):
        compute.require_memory(5e9, "This tree", "Take a sample.")
    monkeypatch.setenv("LABKIT_MEMORY_GB", "6")
    compute.require_memory(5e9, "This tree", "Take a sample.")
