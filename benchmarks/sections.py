"""What each section measures, and for how long."""

import re
from collections.abc import Callable
from typing import NamedTuple

import cases
import cold
import dense_cases
import doubles
import frames
import function_cases
import graphs
import libraries
import loop_cases
import measuring
import memory
import program_cases
import reductions
import routines
import scipy_cases
import solver_cases
import sparse_cases
import startup
import statements
import sweep
import tiers
import transfers
import unchanged
import workloads
from measuring import Budget


class Trials(NamedTuple):
    """A section with a row for each trial."""

    trials: Callable
    budget: Budget | None  # None if it measures memory


class Rows(NamedTuple):
    """A section that makes its own rows."""

    rows: Callable
    peers: tuple[str, ...]


SECTIONS = {
    "programs": Trials(program_cases.trials, Budget(5, 0.01, 0.3)),
    "loops": Trials(loop_cases.trials, Budget(5, 0.01, 0.3)),
    "statements": Trials(statements.trials, Budget(5, 0.01, 0.3)),
    "host": Trials(cases.host_costs, Budget(5, 0.01, 0.1)),
    "operations": Trials(cases.operations, Budget(5, 0.02, 0.1)),
    "compilers": Trials(cases.beside_compilers, Budget(5, 0.02, 0.1)),
    "routines": Trials(routines.trials, Budget(5, 0.01, 0.1)),
    "sweep": Trials(sweep.trials, Budget(3, 0.01, 0.03)),
    "reductions": Trials(reductions.trials, Budget(5, 0.02, 0.1)),
    "sparse": Trials(sparse_cases.trials, Budget(5, 0.01, 0.2)),
    "scipy": Trials(scipy_cases.trials, Budget(5, 0.01, 0.1)),
    "dense": Trials(dense_cases.trials, Budget(5, 0.01, 0.3)),
    "solvers": Trials(solver_cases.trials, Budget(3, 0.01, 0.3)),
    "functions": Trials(function_cases.trials, Budget(5, 0.01, 0.1)),
    "memory": Trials(memory.trials, None),
    "graphs": Rows(graphs.rows, ("CuPy", "PyTorch")),
    "transfers": Rows(transfers.rows, ("CuPy", "PyTorch")),
    "startup": Rows(startup.rows, ("CuPy",)),
    "cold": Rows(cold.rows, ("CuPy", "NumPy")),
    "unchanged": Rows(unchanged.rows, ()),
    "pandas": Rows(frames.rows, ()),
    "tiers": Rows(tiers.rows, ()),
    "doubles": Rows(doubles.rows, ("CuPy",)),
    "workloads": Trials(workloads.trials, Budget(15, 0.01, 0.5)),
}


def chosen_trials(section, options):
    """Return the trials that the command line asks for, each with the peers that it allows."""
    if isinstance(SECTIONS[section], Rows):
        return []
    return [
        trial._replace(peers=allowed(trial.peers + ("NumPy",) * options.toy, options))
        for trial in SECTIONS[section].trials(options.toy)
        if re.search(options.match, trial.name) or trial.name == "copy(a)"  # it sets the floors
    ]


def measure(section, trial, options):
    if section.budget is None:
        return memory.measure(trial, trial.peers)
    return measuring.measure(trial, trial.peers, Budget(1, 0, 0) if options.toy else section.budget)


def allowed(peers, options):
    return tuple(name for name in libraries.PEERS if name in peers and name in options.peers)
