"""Files, iterators, and what a ufunc says about itself."""

from tests.differential.case import Case

_BY_ELEMENT = [
    "np.array([[*index, int(x)] for index, x in np.ndenumerate(a)])",
    "np.array([[int(x), int(y)] for x, y in np.broadcast(a[..., None], i)])",
]
_SOURCES = [
    "(f := io.BytesIO(), np.save(f, a), f.seek(0), np.load(f))[-1]",
    "(f := io.BytesIO(), a.dump(f), pickle.loads(f.getvalue()), pickle.loads(a.dumps()))[-2:]",
    "(f := tempfile.TemporaryFile(), a.tofile(f), f.seek(0), np.fromfile(f, int), f.close())[-2]",
    "(c := a.copy(), c.setflags(write=False), np.array(c.flags.writeable))[-1]",
    "np.array(['dd->d' in np.add.types, np.add.ntypes == len(np.add.types)])",
    "np.zeros(1, np.divide.resolve_dtypes((a.dtype, b.dtype, None))[-1])",
]

CASES = [
    *[Case(source, kinds="i", most=1000) for source in _BY_ELEMENT],
    *[Case(source, kinds="i") for source in _SOURCES],
    Case("np.isneginf(a)", kinds="f"),
]
