"""Calls that show whether a function waits, where the differential table has none.

Each is an expression as in that table, with `a` and `b` of shape (3, 4). Its last call is judged.
"""

import xp_cuda as xp
from tests.docs import scipy_calls

_MANY = "np.asnumpy(np.ones(9000))"  # more than an upload can queue
_GENERATOR = "np.random.default_rng(0)"
_POLYNOMIAL = "np.poly1d(a[0])"

# A call with {} in it, then what makes it wait there, and then what does not.
_PAIRS = [
    *[(f"np.{f}({{}})", _MANY, "[1]") for f in ("array", "asarray", "asanyarray")],
    ("np.zeros(len(x := {})).set(x)", _MANY, "np.asnumpy(a[0])"),
    *[(f"np.{f}(['1'] * {{}})", 9000, 2) for f in ("loadtxt", "genfromtxt")],
    ("np.fromstring('1 ' * {}, sep=' ')", 9000, 2),
    ("np.frombuffer({})", _MANY, "bytes(8)"),
    ("np.fromiter({}, float)", "a[0]", "[1]"),
    ("np.load((np.save(f := io.BytesIO(), np.ones({})), f.seek(0), f)[2])", 9000, 2),
    (
        "(np.ones({}).tofile(f := tempfile.TemporaryFile()), f.seek(0), np.fromfile(f), f.close())",
        9000,
        2,
    ),
    ("np.asnumpy({})", "a", "[1]"),
    ("np.pandas.to_device(__import__('pandas').Series([1] * {}))", 9000, 2),
    ("np.pandas.to_host(__import__('pandas').Series([1, 2], dtype={!r}))", "xp_cuda[int8]", "int8"),
    ("np.min_scalar_type({})", "a[0, 0]", "a"),
    *[(f"np.emath.{f}({{}})", "a", "a * 1j") for f in set(xp.emath.__all__) - {"logn", "power"}],
    ("np.emath.logn(*[{}] * 2)", "a", "a * 1j"),
    ("np.power(i, {})", "i * i", "2"),
    ("np.power(i, {})", "[1, 2, 3]", "a[:, 0]"),
    *[(f"np.{{}}.{f}", "power", "add") for f in ("accumulate(i * i)", "outer(i, i * i)")],
    ("np.{}.reduce(i * i)", "power", "add"),
    ("np.{}.reduce(a, where=b > 0, initial=0)", "subtract", "add"),
    *[(call, "i", "[1]") for call in ("a.take({})", "np.put(a, {}, 1)", "a.put({}, 1)")],
    ("a.take(i, mode={!r})", "raise", "clip"),
    ("(i * i).choose([1, 2], mode={!r})", "raise", "wrap"),
    ("a[:, 0].searchsorted(b, sorter={})", "[0, 1, 2]", None),
    ("a.repeat({}, 0)", "[1, 2, 3]", "2"),
    ("np.delete(a, {})", "[1, 2]", "1"),
    ("np.ix_({})", "i == 0", "i"),
    ("np.insert(a, {}, 0)", "[1, 2]", "1"),
    *[(f"np.{f}split(a[None], {{}})", "i", "[1]") for f in ("array_", "h", "v", "d")],
    ("np.fill_diagonal({}, 1, wrap=True)", "a.T", "a"),
    ("np.place(a, b > 9, {})", "[]", "[1]"),
    ("np.piecewise(a, [a > 0], [{}, 2])", "abs", "1"),
    ("np.isin(i, i.astype({!r}))", "uint64", "uint32"),
    *[
        (f"np.{f}(a, {{}})", "0 * b[0]", "[0, 1]")
        for f in ("quantile", "percentile", "nanquantile", "nanpercentile")
    ],
    ("np.histogram_bin_edges(a, 3, {})", None, (0, 1)),
    ("np.histogram2d(a[0], b[0], 3, {})", None, [(0, 1)] * 2),
    ("np.histogramdd(a, 3, {})", None, [(0, 1)] * 4),
    *[(f"np.{f}(*[{{}}] * 2)", _POLYNOMIAL, "a[0]") for f in ("polyadd", "polysub", "polyval")],
    *[(f"np.{f}({{}})", _POLYNOMIAL, "a[0]") for f in ("polyder", "polyint")],
    *[(f"np.linalg.{f}(np.eye({{}}))", 33, 32) for f in ("det", "slogdet")],
    ("np.linalg.matrix_power(a[:, :3], {})", -1, 3),
    ("np.linalg.matrix_rank({})", "a", "a[0]"),
    *[(f"np.linalg.{f}(a, ord={{!r}})", x, 1) for f in ("norm", "matrix_norm") for x in (2, "nuc")],
    *[
        pair
        for source in ("np.random", _GENERATOR)
        for pair in [
            (source + ".choice(2, p={})", "np.full(2, 0.5)", "[0.5, 0.5]"),
            (source + ".choice({}, 3, False)", 1 << 17, 10),
            (source + ".choice({})", "['x', 'y']", "a[0]"),
            (source + ".permutation({})", "['x', 'y']", "a"),
            (source + ".shuffle({})", "[1, 2]", "a"),
        ]
    ],
    *[(f"np.sparse.{f}_{kind}({{}})", "a", (3, 4)) for f in ("csr", "csc", "coo", "dia")
      for kind in ("array", "matrix")],
    *[(f"np.sparse.{f}(*[{{}}] * 2)", 500, 20) for f in ("rand", "random")],
    ("np.sparse.random_array([{}] * 2)", 500, 20),
    ("np.sparse.csr_array(a).check_format({})", True, False),
]  # fmt: skip

# The parameters of each distribution. The last one has a range.
_DISTRIBUTIONS = {
    "beta f gamma gumbel laplace logistic lognormal noncentral_chisquare normal": (1, 2),
    "uniform vonmises wald": (1, 2),
    "chisquare exponential pareto poisson power rayleigh standard_gamma standard_t": (2,),
    "weibull zipf randint random_integers integers": (2,),
    "binomial negative_binomial": (2, 0.5),
    "geometric logseries": (0.5,),
    "hypergeometric noncentral_f triangular": (1, 2, 3),
    "dirichlet": ([1, 2],),
    "multinomial": (2, [0.5, 0.5]),
}
for _names, (*_first, _last) in _DISTRIBUTIONS.items():
    for _name in _names.split():
        for _source, _owner in (("np.random", xp.random), (_GENERATOR, xp.random.Generator)):
            if hasattr(_owner, _name):
                _PAIRS.append((f"{_source}.{_name}(*{_first}, {{}})", f"np.array({_last})", _last))
_PAIRS.append((_GENERATOR + ".multivariate_hypergeometric({}, 2)", "np.array([1, 2])", [1, 2]))

# A sparse matrix whose indices have been replaced, and one that has been validated.
_CHANGED = "(setattr(s := np.sparse.csr_matrix(a), 'indices', s.indices + 0) or s)"
_VALID = "np.sparse.csr_matrix(a)"
_SPARSE_METHODS = """
    arcsin() arcsinh() arctan() arctanh() asformat('coo') astype('f') ceil() conjugate() copy()
    count_nonzero(1) deg2rad() diagonal() dot(b.T) expm1() floor() getH() getnnz(0) log1p() max()
    mean() min() multiply(2) power(2) rad2deg() reshape(4,3) rint() sign() sin() sinh()
    sort_indices() sorted_indices() sqrt() sum() sum_duplicates() tan() tanh() toarray() tocoo()
    tocsc() trace() transpose() trunc()
"""
_PAIRS += [("{}." + call, _CHANGED, _VALID) for call in _SPARSE_METHODS.split()]
_PAIRS += [
    ("{}.asfptype()", _CHANGED.replace("(a)", "(a > 0)"), _VALID),
    ("np.sparse.{}_array(a).tocsr()", "dia", "csr"),
    ("np.sparse.{}_array(a).todia()", "csr", "dia"),
    ("np.sparse.linalg.norm({})", _CHANGED, _VALID),
    *[
        (f"np.sparse.{call}", "np.sparse.dia_array(a)", "np.sparse.coo_array(a)")
        for call in (
            *("hstack([{}] * 2)", "vstack([{}] * 2)", "block_diag([{}] * 2)", "kron(*[{}] * 2)"),
            *("bmat([[{}] * 2])", "block_array([[{}] * 2])"),
        )
    ],
]

_OPERATOR = "np.sparse.linalg.LinearOperator((3, 4), lambda x: a @ x, lambda x: a.T @ x)"

WAITING = [call.format(waits) for call, waits, _ in _PAIRS] + [
    *("a.get()", "a.to_numpy()", "np.synchronize()", "np.Device().synchronize()"),
    *[f"np.{f}(io.BytesIO(), a)" for f in ("savetxt", "savez", "savez_compressed")],
    *[f"np.linalg.{f}(a[:, :3])" for f in ("eig", "eigvals", "svd")],
    *[f"{_POLYNOMIAL}.{f}()" for f in ("deriv", "integ")],
    *[f"np.testing.assert_{f}(a, a)" for f in ("allclose", "almost_equal", "equal")],
    *[
        f"np.testing.assert_array_{f}(a, a)"
        for f in ("almost_equal", "almost_equal_nulp", "equal", "max_ulp")
    ],
    "np.testing.assert_approx_equal(a[0, 0], a[0, 0])",
    "np.testing.assert_array_compare(lambda x, y: x == y, a, a)",
    "np.testing.assert_array_less(a, a + 1)",
    "np.linalg.qr(np.ones((65, 64)))",
    *[f"{x}.bytes(4)" for x in ("np.random", _GENERATOR)],
    *[f"{x}.multivariate_normal([0], [[1]])" for x in ("np.random", _GENERATOR)],
    *[f"np.sparse.{f}(3)" for f in ("eye", "eye_array", "identity")],
    *[f"np.sparse.{f}(a[0])" for f in ("diags", "diags_array")],
    "np.sparse.spdiags(a, [0, 1, 2])",
    *[f"np.sparse.{f}({_VALID})" for f in ("find", "tril", "triu")],
    "np.sparse.kronsum(*[np.sparse.coo_array(a[:, :3])] * 2)",
    "np.sparse.linalg.cg(np.sparse.eye_array(4), a[0])",
    *[
        f"{_VALID}.{call}"
        for call in (
            *("get()", "nonzero()", "eliminate_zeros()", "maximum(0)", "minimum(0)"),
            *("setdiag(1)", "getrow(0)", "getcol(0)"),
        )
    ],
]

NOT_WAITING = [call.format(other) for call, _, other in _PAIRS] + [
    *("np.evaluate(a + 1)", "np.counters()", "np.transfer_counts()", "np.get_array_module(a)"),
    *("np.fuse(abs)", "np.transfer_policy('allow')", "a.to_device('cpu')"),
    "np.float_atomics()",
    "np.wait_for_compiles()",
    *("np.get_default_memory_pool()", "np.cuda.device_count()", "np.cuda.is_available()"),
    *("np.finfo(a)", "np.iinfo(i)", "np.seterr()", "np.seterrcall(None)", "np.show_config()"),
    *("a.copy().resize(7)", "np.broadcast(a, b).reset()", "np.lib.array_utils.byte_bounds(a)"),
    "np.Device().use()",
    "np.load((np.savez(f := io.BytesIO(), a), f.seek(0), f)[2]).close()",
    *[
        f"np.__array_namespace_info__().{f}()"
        for f in ("capabilities", "default_device", "default_dtypes", "devices", "dtypes")
    ],
    *[f"np.special.{f}(*[i] * {n})" for f, n in scipy_calls.SPECIAL_OPERANDS.items()],
    *[
        f"np.random.{call}"
        for call in (
            *("rand(2)", "randn(2)", "random(2)", "standard_cauchy(2)", "standard_normal(2)"),
            *("standard_exponential(2)", "normal(a)", "get_state()", "get_bit_generator()"),
            *("default_rng(0)", "RandomState().seed(0)", "RandomState().tomaxint(2)"),
            *("set_state(np.random.get_state())", "Philox().advance(1)", "Philox().jumped()"),
            *("set_bit_generator(np.random.get_bit_generator())", "Philox().random_raw(2)"),
            "Philox().spawn(1)",
        )
    ],
    *[
        f"{_GENERATOR}.{call}"
        for call in ("random(2)", "standard_normal(2)", "standard_exponential(2)", "spawn(1)")
    ],
    *[f"{_GENERATOR}.{call}" for call in ("permuted(a)", "standard_cauchy(2)")],
    *[f"np.sparse.{f}({_CHANGED})" for f in xp.sparse.__all__ if f.startswith("iss")],
    *[f"{_CHANGED}.{f}()" for f in ("get_shape", "getformat")],
    f"{_VALID}.to_device('cpu')",
    *[f"{_OPERATOR}.{f}(b[0])" for f in ("matvec", "dot")],
    *[f"{_OPERATOR}.{x}" for x in ("rmatvec(b[:, 0])", "matmat(b.T)", "rmatmat(b)")],
    *[f"{_OPERATOR}.{f}()" for f in ("adjoint", "transpose")],
    "np.sparse.linalg.aslinearoperator(a)",
]
WAITING += scipy_calls.WAITING
NOT_WAITING += scipy_calls.NOT_WAITING

# Calls that need a GPU's backend: the function, the call, and whether it waits.
_STREAM = "np.cuda.Stream()"
_CURRENT = "np.cuda.get_current_stream()"
_POOL = "np.get_default_memory_pool()"
_PINNED = "np.cuda.alloc_pinned_memory(8)"
_HOST = "(held := np.cuda.alloc_pinned_memory(1 << 17)).ptr"
ON_A_GPU = [
    ("ndarray.to_device", "a.to_device('cpu')", True),
    ("sparse.sparray.to_device", "np.sparse.csr_array(a).to_device('cpu')", True),
    ("ndarray.get", "a.get(out=np.cuda.empty_like_pinned(a), blocking=False)", False),
    ("cuda.get_elapsed_time", f"np.cuda.get_elapsed_time(*[{_CURRENT}.record()] * 2)", True),
    ("cuda.Stream.synchronize", f"{_STREAM}.synchronize()", True),
    ("cuda.Event.synchronize", f"{_STREAM}.record().synchronize()", True),
    ("cuda.Stream.record", f"{_STREAM}.record()", False),
    ("cuda.Stream.wait_event", f"{_STREAM}.wait_event({_STREAM}.record())", False),
    ("cuda.Stream.is_capturing", f"{_STREAM}.is_capturing()", False),
    ("cuda.Stream.from_external", f"np.cuda.Stream.from_external({_STREAM})", False),
    ("cuda.Stream.use", f"{_CURRENT}.use()", False),
    ("cuda.Event.record", "np.cuda.Event().record()", False),
    ("cuda.MemoryPool.free_all_blocks", f"{_POOL}.free_all_blocks()", True),
    ("cuda.MemoryPool.set_kind", f"{_POOL}.set_kind({_POOL}.get_kind())", False),
    ("cuda.MemoryPool.set_limit", f"{_POOL}.set_limit(0)", False),
    *[
        (f"cuda.MemoryPool.{f}", f"{_POOL}.{f}()", False)
        for f in ("used_bytes", "total_bytes", "free_bytes", "get_limit", "get_kind")
    ],
    *[
        (f"cuda.{f}", f"np.cuda.{f}()", False)
        for f in ("get_allocator", "set_allocator", "get_current_stream")
    ],
    ("cuda.empty_like_pinned", "np.cuda.empty_like_pinned(a)", False),
    *[(f"cuda.{f}", f"np.cuda.{f}(3)", False) for f in ("empty_pinned", "zeros_pinned")],
    *[(f"cuda.{f}", f"np.cuda.{f}(8)", False) for f in ("alloc", "alloc_pinned_memory")],
    ("cuda.get_device_id", "np.cuda.get_device_id()", False),
    ("cuda.using_allocator", "np.cuda.using_allocator()", False),
    ("cuda.set_pinned_memory_allocator", "np.cuda.set_pinned_memory_allocator()", False),
    ("cuda.MemoryPool.malloc", f"{_POOL}.malloc(8)", False),
    ("cuda.MemoryPool.n_free_blocks", f"{_POOL}.n_free_blocks()", False),
    ("cuda.PinnedMemoryPointer.size", f"{_PINNED}.size()", False),
    *[
        (f"cuda.PinnedMemoryPool.{f}", f"np.cuda.PinnedMemoryPool().{f}({size})", False)
        for f, size in (("malloc", 8), ("n_free_blocks", ""), ("free_all_blocks", ""))
    ],
    ("cuda.MemoryPointer.memset", "a.data.memset(0, 8)", False),
    ("cuda.MemoryPointer.copy_from_device", "a.data.copy_from_device(b.data, 8)", False),
    *[
        (
            f"cuda.MemoryPointer.{f}",
            f"np.cuda.alloc(1 << 17).{f}({_HOST}, 1 << 17, {stream})",
            waits,
        )
        for f in ("copy_from", "copy_from_host", "copy_to_host")
        for stream, waits in (("None", True), (_CURRENT, False))
    ],
]
