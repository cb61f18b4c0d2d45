"""Runs the tests in a checkout of CuPy on xp_cuda, and records the failures by kind."""

import argparse
import re
import shlex
import sys
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import recording
from recording import Notes

SUITE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
INTERNAL = "It tests CuPy's internals"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    parser.add_argument("checkout", type=Path, help=f"CuPy's source, at the tag {SUITE['tag']}")
    recording.add_suite_arguments(parser, "the checkout's tests/")
    parser.add_argument("--sample", type=int, metavar="N", help="run up to N cases of each test")
    parser.add_argument("--seed", type=int, default=0, help="of the sample (default: 0)")
    arguments, arguments.pytest = parser.parse_known_args()
    recording.check_suite_arguments(parser, arguments)
    if not (arguments.checkout / "cupy" / "testing").is_dir():
        parser.error(f"{arguments.checkout} is not a checkout of CuPy")
    if arguments.sample is not None and arguments.sample < 1:
        parser.error("--sample must be at least 1")
    return arguments


def classified(name: str, outcome: str, why: str, notes: Notes) -> tuple[str, str]:
    if outcome != "failed":
        return outcome, why
    if "internal" in notes:
        return "skipped", INTERNAL
    if "needs a GPU" in notes:
        return "skipped", "It needs a GPU"
    kind = recording.kind_of(SUITE["rule"], name, notes)
    if kind == INTERNAL:
        return "skipped", INTERNAL
    if kind:
        return "expected failure", kind
    return outcome, f"{notes['place']}: {notes['error'][:200]}" if "error" in notes else why


def cases_behind(names: Iterable[str], notes: dict[str, Notes]) -> float:
    """Return how many of the whole suite's cases some of the sample stand for."""
    return sum(float(notes[name].get("stands for", 1)) for name in names)


def main() -> int:
    arguments = parse_arguments()
    checkout = arguments.checkout.resolve()
    paths = arguments.only or SUITE["quick" if arguments.quick else "paths"]
    sample = [f"--sample={arguments.sample}", f"--seed={arguments.seed}"] * bool(arguments.sample)
    run = recording.run_pytest(
        [
            *("-pconformance.cupy_plugin", "--noconftest", *sample),
            *(f"-c{checkout / 'pyproject.toml'}", "-oxfail_strict=false", "-opythonpath=tests"),
            *recording.suite_options(SUITE, checkout / "tests", paths, arguments),
        ],
        arguments.device,
        CUPY_TEST_GPU_LIMIT="1",
        XP_CUDA_TRANSFERS="allow",
        OPENBLAS_NUM_THREADS="1",
    )
    notes = recording.notes_of(run, "tests.")
    found = recording.outcomes(run, "tests.")
    results = {name: classified(name, *found[name], notes[name]) for name in found}
    if arguments.dump:
        recording.dump(results, notes, ("error", "statement", "internal"), arguments.dump)

    flags = [f"--device={arguments.device}", *sample, *arguments.pytest]
    flags += ["--only", *paths] if paths != SUITE["paths"] else []
    command = f"python conformance/cupy_suite.py CHECKOUT {shlex.join(flags)}"
    record = recording.record_of(run, results, command, "scipy")
    recording.summarize(record, notes)
    on_the_host = [x for x in results if results[x][0] == "passed" and "host" in notes[x]]
    files = Counter(re.sub(r"(\.test_\w+).*", r"\1", name, flags=re.DOTALL) for name in on_the_host)
    record["passed with an implicit download"] = dict(files.most_common())
    counted = {name: outcome for name, (outcome, _) in results.items() if outcome != "skipped"}
    passed = [name for name in counted if counted[name] == "passed"]
    print(f"{len(passed):,} of {len(counted):,} tests of public behaviour pass")
    if arguments.sample:
        cases = [round(cases_behind(names, notes)) for names in (passed, counted)]
        record["estimate for all cases"] = {"passed": cases[0], "counted": cases[1]}
        print("Weighted by the cases that each stands for, {:,} of {:,}".format(*cases))
    default = f"cupy-{arguments.device.partition(':')[0]}.json"
    return recording.write(record, arguments.output or recording.RESULTS / default, run)


if __name__ == "__main__":
    sys.exit(main())
