"""A dask cluster of two workers, on loopback."""

import contextlib

import pytest


@contextlib.contextmanager
def local_client(**options):
    distributed = pytest.importorskip("distributed")
    options |= {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "memory_limit": 0,  # near a limit a worker pauses, and its tasks wait for ever
        # With no dashboard the scheduler still serves HTTP, by default on a fixed port.
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
