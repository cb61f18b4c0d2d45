"""The command line."""

import argparse
import sys

from xp_cuda import show_config
from xp_cuda._demo import run_demo


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m xp_cuda")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("info", help="print versions and devices, and how to fix what is missing")
    commands.add_parser("demo", help="run three programs, and compare them with NumPy")
    if parser.parse_args().command == "info":
        show_config()
        return 0
    try:
        return 0 if run_demo() else 1
    except RuntimeError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
