"""What `help` shows for each public name, and the examples in it."""

import doctest
import inspect
import pydoc
import re

import pytest

import xp_cuda as xp
from docs.reference.names import MODULES, members, synonyms
from docs.reference.texts import GENERATED, as_python, counterpart, is_function
from tests.oracle import run_python
from xp_cuda._migration.coverage import NUMPY_VERSION, coverage

FIRST_NAMES = [group[0] for group in synonyms().values()]
OURS_ALONE = [
    group[0]
    for group in synonyms().values()
    if not (any(map(counterpart, group)) or group[0].is_attribute or group[0].module == "results")
]


def shown(value):
    return " ".join(pydoc.plain(pydoc.render_doc(value)).split())


def test_the_generated_texts_are_current():
    written = GENERATED.read_text("utf-8")
    if f"with NumPy {NUMPY_VERSION}." not in written.partition("\n")[0]:
        pytest.skip("they compare signatures with those of another minor version of NumPy")
    assert written.splitlines() == as_python().splitlines(), "run: python -m docs.reference"


def test_every_name_says_what_it_does():
    def first_paragraph(value):
        paragraphs = (value.__doc__ or "").split("\n\n")
        return paragraphs[isinstance(value, xp.ufunc)]  # a ufunc's begins with its signature

    empty = re.compile(r"$|See `|\w+\(|Follows|Differs|Does not wait|Waits for the GPU")
    assert [x.path for x in FIRST_NAMES if empty.match(first_paragraph(x.value))] == []


def test_every_function_says_whether_it_waits():
    statement = re.compile(r"(Waits|Does not wait) for the GPU")
    silent = [x for x in FIRST_NAMES if is_function(x) and not statement.search(shown(x.value))]
    assert [x.path for x in silent] == []


def test_nothing_that_is_added_falls_inside_a_section():
    inside = re.compile(r"\n-+\n.*\n(Waits for|Does not wait|Differs from|Follows) ", re.DOTALL)
    assert "\nParameters\n" in xp.evaluate.__doc__
    assert [x.path for x in FIRST_NAMES if inside.search(x.value.__doc__ or "")] == []


def test_help_has_each_difference_that_the_migration_guide_has():
    for member in members():
        if (entry := coverage().get(member.path)) and not member.is_attribute:
            text = " ".join(member.value.__doc__.split())
            assert all(note in text for note in entry.notes), member.path
            assert "https://numpy.org/doc/stable/reference/" in text, member.path


@pytest.mark.parametrize(
    ("value", "parts"),
    [
        (xp.sqrt, ["sqrt(x, /, out=None", "square root", "Does not", "/generated/numpy.sqrt.html"]),
        (xp.pow, ["`(-inf) ** 0.5` is `inf`", "Waits for the GPU to check", "numpy.power.html"]),
        (xp.ndarray.cumsum, ["running sums", "double precision", "numpy.ndarray.cumsum.html"]),
        (xp.random.normal, ["a seed gives other", "random/generated/numpy.random.normal.html"]),
        (xp.special.erf, ["error function", "docs.scipy.org", "scipy.special.erf.html"]),
        (xp.sparse.csr_matrix.sum, ["scipy.sparse.csr_array.sum.html"]),
    ],
)
def test_some_texts(value, parts):
    assert [part for part in parts if part not in shown(value)] == []


def test_every_signature_can_be_inspected():
    for member in filter(is_function, FIRST_NAMES):
        assert not str(inspect.signature(member.value)).startswith("(*args, **kwargs"), member.path


def test_the_package_introduces_itself():
    test_examples("xp_cuda", xp.__doc__)
    assert [name for name in MODULES if name.isalpha() and f"`{name}`" not in xp.__doc__] == []


def test_what_is_ours_alone_has_its_parameters_and_an_example():
    lacking = []
    for member in OURS_ALONE:
        value = member.value
        if isinstance(value, type) and issubclass(value, Exception):
            continue
        names = set(inspect.signature(value).parameters) - {"self", "cls"}
        if value is xp.cuda.Graph:  # only `capture` makes one
            names = set()
        described = re.findall(r"^([\w, *]+)$", inspect.getdoc(value), re.MULTILINE)
        missing = names - set(re.findall(r"\w+", " ".join(described)))
        with_example = value.__doc__ + (member.owner.__doc__ if "." in member.name else "")
        if missing or ">>>" not in with_example:
            lacking.append((member.path, *missing))
    assert lacking == []


def examples():
    for member in FIRST_NAMES:
        if ">>>" in (text := member.value.__doc__ or "") and member.module != "distributed":
            simulated = not re.search(r"xp\.(Raw|cuda\.capture)", text)
            marks = [pytest.mark.kernels if simulated else pytest.mark.gpu] * (
                "Needs a GPU" in text
            )
            yield pytest.param(member.path, inspect.cleandoc(text), id=member.path, marks=marks)


@pytest.mark.parametrize(("path", "text"), list(examples()))
def test_examples(path, text):
    test = doctest.DocTestParser().get_doctest(text, {"xp": xp}, path, None, None)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed


def test_the_package_imports_without_docstrings():
    result = run_python("-OO", "-c", "import xp_cuda.random, xp_cuda.sparse, xp_cuda.testing")
    assert (result.returncode, result.stderr) == (0, "")
