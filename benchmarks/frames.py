"""A filter, derive and group job on a pandas frame: on NumPy's columns, and on xp_cuda's."""

import functools
import time

import measuring

import xp_cuda as xp

GROUPS = 1000


def job(sales):
    kept = sales[(sales.price > 20) & (sales.discount < 0.6)]
    derived = kept.assign(revenue=kept.price * kept.quantity * (1 - kept.discount))
    return derived.groupby("shop").revenue.agg(["sum", "mean", "max", "count"])


def sales(size):
    import pandas as pd

    rng = xp.random.default_rng(0)
    columns = {
        "shop": rng.integers(0, GROUPS, size),
        "price": 100 * rng.random(size),
        "quantity": rng.integers(1, 10, size),
        "discount": rng.random(size),
    }
    return pd.DataFrame({name: x.get() for name, x in columns.items()}, copy=False)


def spellings(plain):
    """Yield each row's name, the frame that pandas gets, and a function that returns ours."""
    import pandas as pd

    from xp_cuda.pandas import to_device

    def resident(frame):
        xp.synchronize()
        return lambda: frame

    yield "`to_device(df)`", plain, resident(to_device(plain))
    yield '`df.astype("xp_cuda[float64]")`', plain, resident(plain.astype("xp_cuda[float64]"))
    yield "`to_device(df)`, with the upload timed", plain, lambda: to_device(plain)
    labelled = plain.assign(shop=pd.Categorical.from_codes(plain.shop, range(GROUPS)))
    yield "`to_device(df)`, with a categorical key", labelled, resident(to_device(labelled))


def _timed(call, calls=1):
    """Return a call's result, which is on the host, and the seconds that it takes."""
    began = time.perf_counter()
    for _ in range(calls):
        result = call()
    return result, (time.perf_counter() - began) / calls


def _cells(ours, expected, budget):
    import pandas as pd

    from xp_cuda.pandas import to_host

    def call():
        return to_host(job(ours()))

    pd.testing.assert_frame_equal(call(), expected, check_index_type=False, rtol=1e-12)
    xp.wait_for_compiles()
    return measuring.time_in_turn({"xp_cuda": lambda calls: _timed(call, calls)[1]}, budget)


def rows(names, options):
    size = 5000 if options.toy else 10**8
    budget = measuring.Budget(1, 0, 0) if options.toy else measuring.Budget(5, 0.01, 1)
    last = None
    with xp.transfer_policy("allow"):
        for name, plain, ours in spellings(sales(size)):
            if plain is not last:  # it takes seconds, and has nothing to warm up
                last, (expected, seconds) = plain, _timed(functools.partial(job, plain))
            yield name, {"cells": _cells(ours, expected, budget) | {"pandas": seconds}}
