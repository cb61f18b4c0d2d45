# Reductions, and the products that are one.

cdef enum:
    # Up to here a matrix-vector product is bound by its launch, and ours costs less than cuBLAS's.
    LARGEST_FUSED_MATRIX = 1 << 18
    MOST_FUSED_ROWS = 32  # ours is also the quicker for so few, however long, as in a Krylov basis


cdef Array run_reduction(Expression expression, int position, Reduction reduction, double divisor):
    cdef Engine backend = expression.backend
    cdef Memory memory = new_memory(backend.pool, reduction.computed.nbytes, reduction.computed)
    expression.results = (position,)
    run(expression, reduction, memory, divisor)
    return view_of(new_storage(backend, reduction.computed, memory), 0, reduction.returned)


def reduce(Array array not None, Reduction reduction not None, double divisor=1):
    """Reduce an array that is not empty."""
    cdef Expression expression
    cdef int position
    lock.enter()
    try:
        array = fusable(array)
        if array._layout.size > LARGEST_IN_GENERAL_KERNEL:
            result = deferred_reduction(array, reduction, divisor)
            if result is not None:
                return result
        settle(array._storage)
        expression = new_expression(array._storage.backend, array._layout, KEEP_WHEN_RECOMPUTED)
        position = add_view(expression, array._storage, array._offset, array._layout)
        return run_reduction(expression, position, reduction, divisor)
    finally:
        expression = None
        lock.leave()


cdef Array with_new_last_axis(Array array):
    cdef Layout layout = array._layout
    cdef Layout wider = blank_layout(layout.ndim + 1, layout.code, layout.use)
    memcpy(wider.lengths, layout.lengths, layout.ndim * sizeof(Py_ssize_t))
    memcpy(wider.steps, layout.steps, layout.ndim * sizeof(Py_ssize_t))
    wider.lengths[layout.ndim], wider.steps[layout.ndim] = 1, 0
    return view_of(array._storage, array._offset, measured(wider))


cdef bint is_for_cublas(Layout operand):
    if operand.ndim == 1 or operand.size <= LARGEST_FUSED_MATRIX:
        return False
    return operand.lengths[0] > MOST_FUSED_ROWS or operand.steps[1] != itemsizes[operand.code]


cpdef small_product(Array a, Array b, dtype):
    """Return `a @ b` as one reduction, if both are vectors or small matrices; or else None."""
    cdef Layout left = a._layout, right = b._layout, terms
    cdef Py_ssize_t[3] lengths
    cdef int code = code_of(dtype), axis = left.ndim - 1
    cdef Expression expression
    cdef Storage node
    if not (0 < left.ndim <= 2 and 0 < right.ndim <= 2 and left.size and right.size):
        return None
    if left.lengths[axis] != right.lengths[0]:
        return None
    if FLOAT16 <= code <= BFLOAT16:
        return None  # the caller widens it
    if is_for_cublas(left) or is_for_cublas(right):
        return None
    if left.ndim == right.ndim == 2 and left.size * right.lengths[1] > LARGEST_ON_TAPE:
        return None
    memcpy(lengths, left.lengths, axis * sizeof(Py_ssize_t))
    memcpy(lengths + axis, right.lengths, right.ndim * sizeof(Py_ssize_t))
    terms = new_layout(lengths, axis + right.ndim, code, NULL)
    a = with_new_last_axis(a) if right.ndim == 2 else a
    if terms.size > LARGEST_ON_TAPE:  # so that they are summed as the matrix lies
        terms = broadcast_result(dtype, a._layout, right)
    cdef Reduction reduction = set_up_reduction(
        Reduction.__new__(Reduction), "add", terms, 1 << axis, False, code, code
    )
    cdef PyObject* operands[2]
    operands[0], operands[1] = <PyObject*>a, <PyObject*>b
    lock.enter()
    try:
        node = bind(a._storage.backend, <Op>products[code], operands, 2, terms)
        settle(node)
        expression = new_expression(node.backend, terms, KEEP_WHEN_RECOMPUTED)
        return run_reduction(expression, add_value(expression, node), reduction, 1)
    finally:
        expression = node = None
        lock.leave()
