"""Runs the official Array API test suite on xp_cuda, and records the outcome."""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

import recording

SUITE_COMMIT = "55fcc60179efa2680ddd6cd926ddf17b83530e2b"
SPEC_COMMIT = "5f847a3858875c682ae901aa22b0413bf24be9da"
HOW_TO_GET_IT = f"""\
Get a checkout of https://github.com/data-apis/array-api-tests at commit
{SUITE_COMMIT}, with its array-api submodule at
{SPEC_COMMIT} (git clone --recurse-submodules), and pass its path.
The suite's own dependencies come with: pip install ".[conformance]"
"""
# Tests that contradict the standard: the error that we raise, and the clause that demands it.
CONTRADICTIONS = {
    "test_dlpack::test_dunder_dlpack": (
        "BufferError: exporting an array on cuda",
        "It asks a GPU array for dl_device=CPU with copy=False. The standard's array.__dlpack__, "
        "parameter copy, requires a BufferError when copy=False and the move needs a copy.",
    )
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    parser.add_argument("checkout", type=Path, nargs="?", help="path of array-api-tests")
    parser.add_argument("--device", default="cuda", help="cuda (the default), cuda:N or cpu")
    parser.add_argument("--max-examples", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--output", type=Path, help="default: conformance/results/, by device and seed"
    )
    arguments, arguments.pytest = parser.parse_known_args()
    if arguments.checkout is None or not (arguments.checkout / "array-api" / "src").is_dir():
        parser.exit(
            2,
            f"No checkout of the suite was found.\n{HOW_TO_GET_IT}",
        )
    return arguments


def commit_of(checkout: Path) -> str:
    command = ["git", "-C", checkout, "rev-parse", "HEAD"]
    if not (checkout / ".git").exists():
        return "unknown: not a git checkout"
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def main() -> int:
    arguments = parse_arguments()
    options = [f"--max-examples={arguments.max_examples}", f"--hypothesis-seed={arguments.seed}"]
    run = recording.run_pytest(
        # No deadline, because a first call compiles its kernel.
        ["array_api_tests", "--disable-deadline", *options, *arguments.pytest],
        arguments.device,
        arguments.checkout,
        ARRAY_API_TESTS_MODULE="xp_cuda",
        XP_CUDA_TRANSFERS="raise",
    )
    results = recording.outcomes(run, "array_api_tests.")
    for name, (error, clause) in CONTRADICTIONS.items():
        if name in results and results[name][1].startswith(error):
            results[name] = ("expected failure", clause)

    flags = [f"--device={arguments.device}", options[0], f"--seed={arguments.seed}"]
    command = f"python conformance/array_api.py CHECKOUT {shlex.join(flags + arguments.pytest)}"
    record = recording.record_of(run, results, command, "hypothesis")
    record["versions"]["array-api-tests"] = commit_of(arguments.checkout)
    record["versions"]["array-api"] = commit_of(arguments.checkout / "array-api")
    default = f"array-api-{arguments.device.partition(':')[0]}-seed{arguments.seed}.json"
    return recording.write(record, arguments.output or recording.RESULTS / default, run)


if __name__ == "__main__":
    sys.exit(main())
