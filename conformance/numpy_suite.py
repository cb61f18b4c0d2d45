"""Runs the tests in NumPy's wheel on xp_cuda, and records the failures by kind."""

import argparse
import fnmatch
import re
import shlex
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import recording

SUITE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
PACKAGE = Path(np.__file__).parent
UNTOUCHED = "It passed without reaching xp_cuda"

Notes = dict[str, str]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    parser.add_argument("--device", default="cuda", help="cuda (the default), cuda:N or cpu")
    parser.add_argument("--quick", action="store_true", help="run a small part of the suite")
    parser.add_argument("--only", nargs="+", metavar="PATH", help="paths within NumPy")
    parser.add_argument("--limit", type=int, default=120, help="seconds a test (default: 120)")
    parser.add_argument("--output", type=Path, help="default: in conformance/results/")
    parser.add_argument("--dump", type=Path, help="write each test's outcome and error here")
    arguments, arguments.pytest = parser.parse_known_args()
    if (arguments.quick or arguments.only) and not arguments.output:
        parser.error("a part of a suite needs --output, so as not to replace the recorded results")
    return arguments


def selected(paths: list[str]) -> list[str]:
    """Replace each folder by the files in it that are not left out."""
    left_out = [pattern for group in SUITE["left_out"] for pattern in group["files"]]
    found = []
    for path in (PACKAGE / name for name in paths):
        if not path.is_dir():
            found.append(str(path))
        for file in sorted(path.rglob("test_*.py")):
            if not any(file.match(f"{pattern}.py") for pattern in left_out):
                found.append(str(file))
    return found


def kind_of(name: str, notes: Notes) -> str | None:
    """Return the kind of a failure. The comment in numpy_suite.toml gives the rules."""
    error = notes.get("error", "")
    if not error or error.startswith("Failed: Timeout"):
        return None
    for rule in SUITE["rule"]:
        if "tests" in rule:
            test = name.partition("[")[0]
            if not any(fnmatch.fnmatchcase(test, f"*{pattern}") for pattern in rule["tests"]):
                continue
        elif error.startswith("WrongValue"):
            continue
        fields = [field for field in ("error", "statement") if field in rule]
        if all(re.search(rule[field], notes.get(field, ""), re.VERBOSE) for field in fields):
            return rule["kind"]
    return None


def notes_of(run: recording.Run) -> dict[str, Notes]:
    return {
        recording.name_of(case, "numpy."): {
            note.get("name"): note.get("value") for note in case.iter("property")
        }
        for case in run.report.iter("testcase")
    }


def classified(results: recording.Outcomes, notes: dict[str, Notes]) -> recording.Outcomes:
    found = {}
    for name, (outcome, why) in results.items():
        own = notes[name]
        if outcome == "passed" and "excused" in own:
            outcome = "failed"
            own.update(error=own.pop("excused"), place="excused")
        if outcome == "failed" and (kind := kind_of(name, own)):
            outcome, why = "expected failure", kind
        elif outcome == "failed" and "error" in own:
            why = f"{own['place']}: {own['error'][:200]}"
        elif outcome == "passed" and "called" not in own:
            outcome, why = "skipped", UNTOUCHED
        found[name] = (outcome, why)
    return found


def summarize(record: dict[str, Any], notes: dict[str, Notes]) -> None:
    """Count the tests that share a reason, but name each in which numbers differed."""
    record["expected failures in which numbers differ"] = {
        name.partition("[")[0]: kind
        for name, kind in record["expected failure"].items()
        if notes[name].get("error", "").startswith("WrongValue")
    }
    for outcome in ("expected failure", "skipped"):
        record[outcome] = dict(Counter(record[outcome].values()).most_common())


def dump(results: recording.Outcomes, notes: dict[str, Notes], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for name, (outcome, why) in sorted(results.items()):
            details = [
                notes[name].get(key, "") for key in ("error", "place", "statement", "excused")
            ]
            line = "\t".join([name, outcome, why, *details]).rstrip()
            print(re.sub(r"0x[0-9a-f]{8,}", "0x", line), file=file)


def main() -> int:
    arguments = parse_arguments()
    paths = arguments.only or SUITE["quick" if arguments.quick else "paths"]
    skips = [f"--skip={test}={group['why']}" for group in SUITE["skip"] for test in group["tests"]]
    run = recording.run_pytest(
        [
            *selected(paths),
            *("-p", "conformance.numpy_plugin", *skips),
            *(f"--rootdir={PACKAGE.parent}", f"--confcutdir={PACKAGE}", "--import-mode=importlib"),
            *("--assert=plain", "--tb=no", "-q", "-rN", "--disable-warnings"),
            # Always in a worker, which can be replaced. A hang outside Python ends it.
            *("-n1", "--dist=worksteal", "--max-worker-restart=50"),
            "--continue-on-collection-errors",
            *(f"--timeout={arguments.limit}", f"-ofaulthandler_timeout={arguments.limit + 10}"),
            "-ofaulthandler_exit_on_timeout=true",
            *arguments.pytest,
        ],
        arguments.device,
        NPY_AVAILABLE_MEM="0",  # skips the tests that ask for gigabytes
        XP_CUDA_TRANSFERS="allow",
        OPENBLAS_NUM_THREADS="1",
    )
    notes = notes_of(run)
    results = classified(recording.outcomes(run, "numpy."), notes)
    if arguments.dump:
        dump(results, notes, arguments.dump)

    flags = [f"--device={arguments.device}", *arguments.pytest]
    flags += ["--only", *paths] if paths != SUITE["paths"] else []
    record = recording.record_of(
        run, results, f"python conformance/numpy_suite.py {shlex.join(flags)}"
    )
    summarize(record, notes)
    default = f"numpy-{arguments.device.partition(':')[0]}.json"
    return recording.write(record, arguments.output or recording.RESULTS / default, run)


if __name__ == "__main__":
    sys.exit(main())
