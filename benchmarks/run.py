"""Checks and times xp_cuda beside CuPy, PyTorch, JAX and NumPy, and saves the results as JSON."""

import argparse
import importlib.util
import os
import shutil
import statistics
import sys
import time
from pathlib import Path

import libraries
import measuring
import preparation
import records
import sections
import workloads
from libraries import OURS

import xp_cuda


def _options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections.SECTIONS)}; or all")
    parser.add_argument("--match", default="", help="picks trials by name: a regular expression")
    parser.add_argument("--output", type=Path, default="results.json", help="merged if it exists")
    parser.add_argument(
        "--peers", nargs="+", choices=libraries.PEERS, help="default: all that are installed"
    )
    parser.add_argument("--cached", action="store_true", help="do not fill the compile caches")
    parser.add_argument(
        "--deadline", type=float, default=90, help="seconds for filling them (default: 90)"
    )
    parser.add_argument(
        "--toy", action="store_true", help="tiny inputs, on any device: a self-test"
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections.SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    options.sections = options.sections or [
        name
        for name, section in sections.SECTIONS.items()
        if isinstance(section, sections.Trials) or not options.match
    ]
    needs = {"workloads": "sklearn", "pandas": "pandas"} | dict.fromkeys(
        ["scipy", "dense", "functions", "solvers"], "scipy"
    )
    for name, module in needs.items():
        if name in options.sections and not importlib.util.find_spec(module):
            print(f"Leaving out the section {name}: {module} is not installed.")
            options.sections.remove(name)
    if "doubles" in options.sections and not shutil.which("ncu"):
        print("Leaving out the section doubles: Nsight Compute's ncu is not on the path.")
        options.sections.remove("doubles")
    options.peers = options.peers or libraries.installed()
    return options


def _setting():
    """Return the hardware, and the versions of what has been imported."""
    device = "no GPU"
    if libraries.on_gpu():
        from cuda.core import Device

        device = Device().name
    titles = {peer.module: name for name, peer in libraries.EAGER.items()}
    titles |= {"numpy": "NumPy", "scipy": "SciPy", "sklearn": "scikit-learn", "pandas": "pandas"}
    versions = {
        titles[name]: sys.modules[name].__version__ for name in titles if name in sys.modules
    }
    return {"machine": f"{device}, {os.cpu_count()} CPU cores", "versions": versions}


def _numpy_cell(trial, outcome):
    """Check a workload that NumPy ran during the preparation, and return its seconds."""
    try:
        theirs, seconds = outcome.get(timeout=0)
        ours = workloads.sample(trial.function(libraries.load(OURS))(*trial.inputs()))
        measuring.check(xp_cuda.asarray(theirs), ours, trial.tolerance)
    except Exception as error:
        return measuring.describe(error)
    return seconds


def _rows(name, trials, on_numpy, options):
    section = sections.SECTIONS[name]
    if isinstance(section, sections.Rows):
        yield from section.rows([OURS, *sections.allowed(section.peers, options)], options)
    for trial in trials:
        libraries.relieve_memory()
        cells = sections.measure(section, trial, options)
        if trial.name in on_numpy:
            cells["NumPy"] = _numpy_cell(trial, on_numpy[trial.name])
        yield trial.name, trial.facts | {"cells": cells}


def _confirmed(cells):
    """Say whether we ran, and agreed with some peer if any disagreed."""
    differs = any(str(cell).startswith("AssertionError") for cell in cells.values())
    ran = [name for name, cell in cells.items() if not isinstance(cell, str)]
    return OURS in ran and (len(ran) > 1 or not differs)


def _show(name, row):
    cells = row.get("cells") or {"median": statistics.median(row["seconds"].values())}
    shown = (f"{k} {cell:{'.60' if isinstance(cell, str) else '.3g'}}" for k, cell in cells.items())
    print(f"{name:<60}", *shown, sep="  ", flush=True)


def _run_section(name, rows, options):
    """Save the rows every second, and return what failed."""
    began = saved = time.monotonic()
    failed = []
    section = {"complete": False, "rows": {}}
    print(f"\n{name}")
    try:
        for title, row in rows:
            _show(title, row)
            section["rows"][title] = row
            if time.monotonic() > saved + 1:
                records.merge_into(options.output, {name: section | _setting()})
                saved = time.monotonic()
            if "cells" in row and not _confirmed(row["cells"]):
                failed.append(f"{name}: {title}")
        section["complete"] = not options.match
    except Exception as error:
        failed.append(f"{name}: {measuring.describe(error)}")
    if section["rows"]:
        records.merge_into(options.output, {name: section | _setting()})
    print(f"{name} took {time.monotonic() - began:.1f} s", flush=True)
    return failed


def main():
    options, began = _options(), time.monotonic()
    if not options.toy:
        os.environ["XP_CUDA_DEVICE"] = "cuda"
    chosen = {name: sections.chosen_trials(name, options) for name in options.sections}
    on_numpy = preparation.prepare(chosen, options)
    print(f"preparation took {time.monotonic() - began:.1f} s")
    failed = []
    for name, trials in chosen.items():
        failed += _run_section(name, _rows(name, trials, on_numpy, options), options)
    if failed:
        sys.exit("\n".join(["\nFailed, or confirmed by no peer:", *failed]))


if __name__ == "__main__":
    main()
