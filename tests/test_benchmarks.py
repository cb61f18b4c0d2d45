"""The benchmarks and their report, at toy sizes on the cpu device. No time is asserted."""

import json
import shutil
from xml.etree import ElementTree

from tests.oracle import ROOT, run_python

BENCHMARKS = ROOT / "benchmarks"
GENERATED = [
    ROOT / "docs" / name
    for name in (
        "performance.md",
        "sparse.md",
        "scipy.md",
        "scipy-linalg.md",
        "scipy-stats.md",
        "solvers.md",
        "pandas.md",
        "performance.svg",
    )
]


def run(*arguments):
    done = run_python(*arguments, XP_CUDA_DEVICE="cpu")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def report(folder, *new):
    """Return the pages and the chart that the report makes of the record in a folder."""
    for page in GENERATED[:-1]:
        shutil.copy(page, folder)
    run(BENCHMARKS / "report.py", *new, "--record", folder / "h100.json", "--docs", folder)
    return [(folder / path.name).read_text("utf-8") for path in GENERATED]


def test_every_case_agrees_with_numpy_and_is_reported(tmp_path):
    output = tmp_path / "results.json"
    sections = (
        "programs",
        "loops",
        "statements",
        "operations",
        "compilers",
        "reductions",
        "routines",
        "sweep",
        "host",
        "sparse",
        "scipy",
        "dense",
        "functions",
        "solvers",
    )
    run(
        BENCHMARKS / "run.py",
        *sections,
        "--toy",
        "--cached",
        "--peers",
        "NumPy",
        "--output",
        output,
    )
    results = json.loads(output.read_text("utf-8"))
    assert len(results["programs"]["rows"]) >= 12
    for section in sections:
        for name, row in results[section]["rows"].items():
            assert [type(row["cells"][key]) for key in ("xp_cuda", "NumPy")] == [float] * 2, name
            row["cells"] = {"xp_cuda": 0.001, "CuPy": 0.004}
    results["programs"]["rows"]["LU"]["cells"] |= {"CuPy": 0.0005, "JAX": "KeyError: 'x'"}
    results["sweep"]["rows"]["sum(a), int32 1024"]["cells"]["CuPy"] = 0.0005
    results["scipy"]["rows"]["dct(channels, 4)"]["cells"] = {"xp_cuda": 0.001, "NumPy": 0.01}
    results["scipy"]["rows"]["sobel(volume)"]["cells"] = {"xp_cuda": 0.005, "CuPy": 0.008}
    output.write_text(json.dumps(results))

    page, sparse_page, scipy_page, dense_page, stats_page, solvers_page, _, chart = report(
        tmp_path, output
    )
    assert "| `ellipk(x)` | 300 float64 |  | 1.00 | 4.00 |  | 0.250 | yes |" in stats_page
    assert "| finite elements | 100 nodes |  | 1.00 | 4.00 |  | 0.250 | yes |" in solvers_page
    assert "| gaussian process | 40 x 2 float64 |  | 1.00 | 4.00 |  | 0.250 | yes |" in dense_page
    assert "| `dctn(image)` | 70 x 72 float32 |  | 1.00 | 4.00 |  | 0.250 | yes |" in scipy_page
    assert "| 3 x 600 float64 |  | 1.00 |  | 10.0 | 0.100 | **no** |" in scipy_page
    assert "| 12 x 13 x 14 float32 | 3.00 | 5.00 | 8.00 |  | 0.625 | **no** |" in scipy_page
    assert "| an iteration of `cg`, 1,024 rows | 20.0 | 80.0 | 4.00 |" in sparse_page
    assert "| LU | 48² float64 | 1.00 | 0.500 |  | `KeyError` |  | 0.500 |" in page
    assert "The least is 0.500 (LU)." in " ".join(page.split())
    assert "| `float(s @ s)` | 1.00 |  | 4.00 |  | 0.25 | 0.65 x CuPy or PyTorch | yes |" in page
    assert "| 1.00 | 1.25 x xp_cuda on `z[:1000] @ z[:1000]` | yes |" in page
    assert "Cases over 1.25: 1." in page
    assert "| `sum(a)` | int32 1024 | 1,000 | 500 | 2.00 |" in page
    assert [item.get("class") for item in ElementTree.fromstring(chart)].count("loss") == 1


def test_first_runs_are_reported_and_charted_beside_numpy(tmp_path):
    output = tmp_path / "results.json"
    options = "--toy", "--cached", "--peers", "NumPy", "--output", output
    run(BENCHMARKS / "run.py", "programs", "cold", "tiers", "--match", "LU|random|sum", *options)
    results = json.loads(output.read_text("utf-8"))
    for row in results["cold"]["rows"].values():
        assert {type(cell) for run in ("cells", "warm") for cell in row[run].values()} == {float}
        row["cells"] = {"xp_cuda": 0.004, "CuPy": 0.5, "NumPy": 0.002}
        row["warm"] = {"xp_cuda": 0.001, "CuPy": 0.008, "NumPy": 0.002}
    results["tiers"]["rows"]["sum(a), float32"]["cells"] = {"xp_cuda": 1e-4, "interpreted": 3e-4}
    output.write_text(json.dumps(results))

    page, *_, chart = report(tmp_path, output)
    assert "| LU | 4.00 | 1.00 | 500 | 8.00 | 2.00 |" in page
    assert "is 0.50 (random augmentations)" in " ".join(page.split())
    assert "| `sum(a)` | float32 | 100 | 300 | 3.00 | 2 | **no** |" in page
    bars = [item.get("class") for item in ElementTree.fromstring(chart)]
    assert (bars.count("loss"), bars.count("gain")) == (1, 1)


def test_the_cost_of_run_is_reported(tmp_path):
    output = tmp_path / "results.json"
    options = "--toy", "--cached", "--peers", "NumPy", "--match", "LU", "--output", output
    run(BENCHMARKS / "run.py", "unchanged", *options)
    results = json.loads(output.read_text("utf-8"))
    cells = results["unchanged"]["rows"]["LU"]["cells"]
    assert [type(cells[way]) for way in ("xp_cuda", "under run")] == [float, float]
    cells |= {"xp_cuda": 0.002, "under run": 0.0021}
    output.write_text(json.dumps(results))
    shutil.copy(GENERATED[-1], tmp_path)
    assert "| LU | 2.00 | 2.10 | 1.05 |" in report(tmp_path, output)[0]


def test_the_job_on_a_frame_agrees_with_pandas_and_is_reported(tmp_path):
    output = tmp_path / "results.json"
    run(
        BENCHMARKS / "run.py", "pandas", "--toy", "--cached", "--peers", "NumPy", "--output", output
    )
    results = json.loads(output.read_text("utf-8"))
    for row in results["pandas"]["rows"].values():
        assert [type(row["cells"][key]) for key in ("xp_cuda", "pandas")] == [float, float]
        row["cells"] = {"xp_cuda": 0.002, "pandas": 0.05}
    output.write_text(json.dumps(results))
    shutil.copy(GENERATED[-1], tmp_path)
    assert "| `to_device(df)` | 2.00 | 50.0 | 25.0 |" in report(tmp_path, output)[-2]


def test_the_profilers_log_is_summed_by_case_and_reported(tmp_path):
    log = """==PROF== Connected
"ID","Kernel Name","Metric Value"
"0","xp_map","1,000"
"1","f(int, float)","24"
"2","end_of_case","0"
"3","end_of_case","0"
"""
    script = (
        "import sys; sys.path[0] = sys.argv[1]; import doubles; print(doubles.totals(sys.argv[2]))"
    )
    many, none = json.loads(run("-c", script, BENCHMARKS, log))
    assert (many, none) == (32 * 1024, 0)
    cells = {"j0(x)": (many / 1e4, "KeyError: 1"), "erf(x)": (none, 0.0), "sum(x)": (1.0, 0.0)}
    rows = {k: {"group": "g", "cells": {"xp_cuda": a, "CuPy": b}} for k, (a, b) in cells.items()}
    record = {"doubles": {"rows": rows, "machine": "", "versions": {}}}
    (tmp_path / "h100.json").write_text(json.dumps(record))
    shutil.copy(GENERATED[-1], tmp_path)
    page = report(tmp_path)[0]
    assert "Of 3 cases, **2** take at most 2." in page and "`erf(x)` | 0.0" not in page
    assert "| g | `j0(x)` | 3.3 | `KeyError` |" in page


def test_a_partial_run_replaces_only_its_rows(tmp_path):
    output = tmp_path / "results.json"
    rows = {"dot": "old", "norm": "old"}
    output.write_text(json.dumps({"host": {"rows": rows}, "graphs": {"rows": rows}}))
    run(
        BENCHMARKS / "run.py",
        "host",
        "--toy",
        "--peers",
        "NumPy",
        "--match",
        "dot",
        "--output",
        output,
    )
    results = json.loads(output.read_text("utf-8"))
    assert results["graphs"]["rows"] == rows
    assert results["host"]["rows"]["norm"] == "old"
    assert results["host"]["rows"]["dot"]["source"] == "dot(x, y)"


def test_a_peer_that_differs_is_not_timed():
    script = """if True:
        import sys
        sys.path.insert(0, sys.argv[1])
        import measuring, numpy as np, xp_cuda as xp
        for theirs, ours in ([2.1], [2.0]), ([np.nan], [2.0]), ([1], [1, 1]), ([99999], [99998]):
            def function(library):
                return lambda: xp.asarray(theirs if library.namespace is np else ours)
            trial = measuring.Trial("", list, function, ("NumPy",), {})
            timers, failures = measuring.checked_timers(trial, trial.peers)
            print(*timers, failures["NumPy"].partition(":")[0])
    """
    assert run("-c", script, BENCHMARKS).splitlines() == ["xp_cuda AssertionError"] * 4


def test_the_docs_show_the_recorded_results(tmp_path):
    shutil.copy(ROOT / "benchmarks" / "results" / "h100.json", tmp_path)
    assert report(tmp_path) == [path.read_text("utf-8") for path in GENERATED]
