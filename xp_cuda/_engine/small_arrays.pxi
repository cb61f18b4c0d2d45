# Small arrays that are made from the host's bytes, or from nested lists of scalars and arrays.

cdef enum:
    LARGEST_TAPED_UPLOAD = 2048  # bytes
    MOST_NESTED = 64  # items

cdef int[<int>DTYPE_COUNT * <int>DTYPE_COUNT] promotions  # each plus one, once it is known


cdef inline int promoted(int first, int second) except -1:
    cdef int place = first * DTYPE_COUNT + second
    if not promotions[place]:
        promotions[place] = code_of(np.promote_types(dtypes[first], dtypes[second])) + 1
    return promotions[place] - 1


def upload_on_tape(Array new not None, host):
    """Fill a new array from contiguous bytes that travel with the steps, or return False."""
    cdef Storage storage = new._storage
    cdef Py_ssize_t nbytes = new._layout.nbytes
    cdef Py_buffer buffer
    if nbytes > LARGEST_TAPED_UPLOAD or not takes_shortcuts(storage.backend):
        return False
    if not storage.backend.context.editions:  # one upload is no reason to load a kernel
        return False
    PyObject_GetBuffer(host, &buffer, PyBUF_SIMPLE)
    lock.enter()
    try:
        put_bytes_on_tape(storage.backend, <char*>buffer.buf, storage.memory.ptr, nbytes)
        if new._layout.code <= UINT64:  # as indices, they can now be checked without a wait
            keep_page(storage, 0, <char*>buffer.buf, nbytes)
        return True
    finally:
        lock.leave()
        PyBuffer_Release(&buffer)


cdef inline bint is_sequence(item) noexcept:
    return type(item) is list or type(item) is tuple


cdef int shape_of_nest(item, Py_ssize_t* lengths) except -2:
    """Find the shape that the first items suggest. Return its length, or -1."""
    cdef int ndim = 0
    while is_sequence(item):
        if ndim == INLINE_AXES or not 0 < len(item) <= MOST_NESTED:
            return -1
        lengths[ndim], item = len(item), item[0]
        ndim += 1
    if type(item) is upcalls.array_type:
        if ndim + (<Array>item)._layout.ndim > MAX_AXES:
            return -1
        memcpy(
            lengths + ndim, (<Array>item)._layout.lengths,
            (<Array>item)._layout.ndim * sizeof(Py_ssize_t),
        )
        ndim += (<Array>item)._layout.ndim
    return ndim


cdef bint list_leaves(item, const Py_ssize_t* lengths, int ndim, list leaves) except -1:
    """Append the arrays and numbers in C order, and tell whether they fill a shape."""
    if is_sequence(item):
        if not ndim or len(item) != lengths[0] or len(leaves) + len(item) > MOST_NESTED:
            return False
        for part in item:
            if not list_leaves(part, lengths + 1, ndim - 1, leaves):
                return False
        return True
    leaves.append(item)
    if type(item) is not upcalls.array_type:
        return not ndim and default_code(item) != NOT_A_SCALAR
    return (<Array>item)._layout.ndim == ndim and not memcmp(
        (<Array>item)._layout.lengths, lengths, ndim * sizeof(Py_ssize_t)
    )


def unnested(sequence):
    """Return short lists of our arrays and of numbers as one array. Anything else gives None."""
    cdef Py_ssize_t[MAX_AXES] lengths
    cdef int own, code = BOOL, ndim = shape_of_nest(sequence, lengths)
    cdef Py_ssize_t offset = 0
    cdef list leaves = []
    cdef Engine backend = None
    cdef Layout place
    cdef PyObject* operand
    if ndim < 0 or not list_leaves(sequence, lengths, ndim, leaves):
        return None
    for leaf in leaves:
        if type(leaf) is upcalls.array_type:
            backend = backend or (<Array>leaf)._storage.backend
            own = (<Array>leaf)._layout.code
        else:
            own = default_code(leaf)
        code = promoted(code, own)
    if backend is None:
        return None
    cdef Array result = new_array(backend, new_layout(lengths, ndim, code, NULL))
    for leaf in leaves:
        own = (<Array>leaf)._layout.ndim if type(leaf) is upcalls.array_type else 0
        place = new_layout(lengths + ndim - own, own, code, NULL)
        operand = <PyObject*>leaf
        store_at(view_of(result._storage, offset, place), <Op>copies[code], &operand, 1)
        offset += place.nbytes
    return result
