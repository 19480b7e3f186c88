"""Tests of the Dask example, on a cluster of two worker processes."""

import os
import runpy
import signal
import subprocess
import sys

import dask.array
import numpy as np
import pytest
from conftest import REPOSITORY, largest_error, wave
from distributed import Client, LocalCluster

EXAMPLE = REPOSITORY / "examples/python/dask_field.py"


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        yield cluster


def test_the_example_takes_a_schedulers_address(cluster, tmp_path):
    np.save(tmp_path / "field.npy", wave(40, 30, 20))
    arguments = ["field.npy", tmp_path / "store", "--scheduler", cluster.scheduler_address]
    report = subprocess.check_output([sys.executable, EXAMPLE, *arguments], cwd=tmp_path, text=True)
    assert "within the bound" in report


def test_the_store_is_whole_after_a_worker_is_killed(cluster, tmp_path):
    example, store, mark = runpy.run_path(str(EXAMPLE)), tmp_path / "store", tmp_path / "killed"
    values = wave(40, 100, 100)

    def die_once_part_way(block):
        if len(list(store.glob("field/c/*/0/0"))) >= 5 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    field = dask.array.from_array(values, (1, 100, 100)).map_blocks(
        die_once_part_way, meta=values[:0]
    )
    with Client(cluster):
        example["write"](field, store, 0.01)
        back = example["read"](store).compute()
    assert mark.exists() and largest_error(back, values) <= 0.01
