# The shapes that callers ask for.

cpdef tuple as_integers(values):
    """Return an integer or a sequence of them as a tuple of Python ints."""
    if type(values) is int:
        return (values,)
    if isinstance(values, (tuple, list, range)) or getattr(values, "ndim", 0) > 0:
        return tuple([n if type(n) is int else operator.index(n) for n in values])
    return (operator.index(values),)


def as_shape(values):
    cdef tuple shape = as_integers(values)
    for n in shape:
        if n < 0:
            raise ValueError("negative dimensions are not allowed")
    return shape


def resolve_shape(size, tuple requested not None):
    """Fill in the -1 of a requested shape, and check it against the size."""
    cdef Py_ssize_t k, unknown = 0, negatives = 0
    known = 1
    for k in range(len(requested)):
        if requested[k] < 0:
            unknown, negatives = k, negatives + 1
        else:
            known *= requested[k]
    if not negatives and known == size:
        return requested
    if negatives == 1 and requested[unknown] == -1 and known and not size % known:
        return requested[:unknown] + (size // known,) + requested[unknown + 1 :]
    return np.broadcast_to(False, size).reshape(requested).shape  # or NumPy's error


def repacked(Layout layout not None, tuple shape not None):
    """Return a layout that is in C order with another shape, of the same size."""
    cdef Layout result = Layout.__new__(Layout)
    set_shape(result, shape, layout.code, layout.use)
    return pack(result, NULL)
