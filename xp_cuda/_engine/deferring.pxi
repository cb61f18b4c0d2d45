# Makes storages whose contents are an elementwise operation that has not run yet.

cdef enum:
    # A broadcast operand is recomputed for each element, so only a light one is fused.
    MAX_BROADCAST_WEIGHT = 8
    LARGEST_SMALL_RESULT = 1 << 17

SMALL_RESULT = LARGEST_SMALL_RESULT


def mixed_devices(a, b):
    return ValueError(
        f"arrays are on different devices, {a.name} and {b.name}: move one with x.to_device(...)"
    )


cdef inline bint is_fusable(Array array) noexcept:
    return array._storage.op is None or is_whole(array)


cdef inline Array fusable(Array array):
    """Return an array's values as a stored view, or as all of a pending storage."""
    touch(array._storage)
    return array if is_fusable(array) else part_of_pending(array)


cdef Array part_of_pending(Array array):
    cdef Storage storage = array._storage
    cdef bint is_small_part = array._layout.size < storage.layout.size
    if not is_small_part or (
        storage.layout.nbytes <= room_left(storage.backend) and found_room(storage)
    ):
        materialize(storage)
        return array
    part = upcalls.narrowed(array)
    if part is None:
        materialize(storage)
    return array if part is None else part


def readable(Array array not None):
    """Return an array with the same values, which is stored, or else all of a pending storage."""
    with lock:
        return fusable(array)


cdef inline int prepare_operand(Edge* edge, Engine backend, Array array, Layout result) except -1:
    if array._storage.backend is not backend:
        raise mixed_devices(backend, array._storage.backend)
    touch(array._storage)
    if not is_fusable(array):
        array = part_of_pending(array)
    cdef Storage source = array._storage
    if source.op is None:
        if source.memory.unfilled:
            backend.order((source.memory,), ())  # raises now what a launch would
    elif source.layout.size != result.size and not is_known(source):
        if source.weight > MAX_BROADCAST_WEIGHT or (
            source.layout.size != 1 and result.size > LARGEST_SMALL_RESULT
        ):
            materialize(source)
    aim(edge, source, array._offset, array._layout)
    return 0


cdef inline void look_through(Edge* edge) noexcept:
    """Replace a pending copy of an element, or of a scalar, by what it copies. No call-out."""
    cdef Storage source = <Storage>edge.source
    if source.op is not None and not source.layout.ndim and source.views:
        if source.op.is_element or is_known(source):
            Py_XDECREF(edge.source)
            Py_XDECREF(edge.layout)
            edge[0] = source.edges[0]
            edge.link = NULL
            Py_XINCREF(edge.source)
            Py_XINCREF(edge.layout)


cdef int fit_bound(Storage node) except -1:
    """Materialise arguments, heaviest first, until an operation is within the bound on weight."""
    cdef Expression members
    cdef Storage heaviest, source
    cdef int k, weight
    while True:
        # The running weights count a shared subexpression once per use; this counts it once.
        members, heaviest = new_expression(node.backend, node.layout, KEEP_NEVER), None
        for k in range(node.arity):
            if node.edges[k].source:
                source = <Storage>node.edges[k].source
                survey(members, source, node.edges[k].offset, <Layout>node.edges[k].layout)
                if source.op is not None and (heaviest is None or source.weight > heaviest.weight):
                    heaviest = source
        weight = weight_of(members)
        if weight < settings.max_weight or heaviest is None:
            return weight
        members = None
        # Storing all that is held restarts the variables of a loop together, so its kernels repeat.
        materialize(heaviest, KEEP_ALWAYS)


cdef Storage bind(Engine backend, Op op, PyObject** operands, int count, Layout layout):
    """Return the pending operation on some arrays and scalars, as they are now. The lock is held.

    The write gate looks after it from here on. It is not among the pending storages.
    """
    cdef Storage node = new_storage(backend, layout, None)
    cdef Edge* edge
    cdef int k, weight = 0
    node.edges = <Edge*>resized(NULL, count * sizeof(Edge)) if count > INLINE_EDGES else node.room
    for k in range(count):
        clear_edge(&node.edges[k])
    node.arity = count
    for k in range(count):
        edge = &node.edges[k]
        if is_array(operands[k]):
            prepare_operand(edge, backend, <Array>operands[k], layout)
            weight += (<Storage>edge.source).weight
        else:
            edge.code = read_scalar(<object>operands[k], input_code(op, k), &edge.value)
    if weight >= settings.max_weight:
        weight = fit_bound(node)
    for k in range(count):
        edge = &node.edges[k]
        if edge.source:
            look_through(edge)
        edge.reader = <PyObject*>node
        if edge.source:
            link(edge)
    node.op, node.weight = op, weight + op.weight
    return node


cdef int compute_if_known(Engine backend, Op op, PyObject** operands, Value* result) except -1:
    """Apply an operation to scalars that the host knows, or return False."""
    cdef Value[INLINE_EDGES] values
    cdef int[INLINE_EDGES] codes
    cdef Array array
    cdef int k
    for k in range(op.arity):
        if is_array(operands[k]):
            array = <Array>operands[k]
            if not holds_known(array) or array._storage.backend is not backend:
                return False
            values[k], codes[k] = array._storage.edges.value, array._layout.code
        elif read_plain_number(<object>operands[k], input_code(op, k), &values[k]):
            codes[k] = input_code(op, k)
        else:
            codes[k] = kind_of_scalar(<object>operands[k])
            if not 0 <= codes[k] < DTYPE_COUNT or type(<object>operands[k]) is bool:
                return False
            read_numpy_scalar(<object>operands[k], &values[k])
    return takes_shortcuts(backend) and compute(op, values, codes, result)


cdef inline bint reads_exposed(Storage node) noexcept:
    cdef int k
    for k in range(node.arity):
        if node.edges[k].source and (<Storage>node.edges[k].source).exposed:
            return True
    return False


cdef inline Array handed_out(Storage node):
    cdef Array array = view_of(node, 0, node.layout)
    if node.op is not None:
        node.handle = <PyObject*>array
        enlist(node)
    return array


cdef Array defer(Engine backend, Op op, PyObject** operands, int count, Layout layout):
    cdef Array array
    cdef Value value
    if op.on_host and layout.use == SCALAR and layout.code == op.code and count == op.arity:
        if compute_if_known(backend, op, operands, &value):
            return known_scalar(backend, op.code, &value)
    lock.enter()
    try:
        make_way(backend, 0)
        array = handed_out(bind(backend, op, operands, count, layout))
        if not layout.size or reads_exposed(array._storage):
            materialize(array._storage)
        return array
    finally:
        lock.leave()


cdef inline Storage new_copy(Engine backend, Op op):
    """Return a pending scalar, whose one edge is yet to be set."""
    cdef Storage node = new_storage(backend, element_layout(op.code, SCALAR), None)
    node.op, node.edges, node.arity, node.weight = op, node.room, 1, 1
    clear_edge(node.edges)
    node.edges.code, node.edges.reader = op.code, <PyObject*>node
    return node


cdef inline Array known_scalar(Engine backend, int code, const Value* value):
    cdef Storage node = new_copy(backend, <Op>copies[code])
    node.edges.value = value[0]
    return handed_out(node)


cdef Layout layout_for(Op op, PyObject** operands, int count):
    cdef PyObject* layouts[MAX_AXES]
    cdef int k, arrays = 0
    for k in range(count):
        if is_array(operands[k]):
            if arrays == MAX_AXES:
                layout = combined(layouts, arrays, op.code)
                layouts[0], arrays = <PyObject*>layout, 1
            layouts[arrays] = <PyObject*>(<Array>operands[k])._layout
            arrays += 1
    return combined(layouts, arrays, op.code)


def deferred(Engine backend not None, Op op not None, operands, Layout layout=None):
    """Return an array whose contents are `op(*operands)` as of now."""
    cdef tuple given = tuple(operands)
    cdef PyObject** items = PySequence_Fast_ITEMS(given)
    if layout is None:
        layout = layout_for(op, items, len(given))
    return defer(backend, op, items, len(given), layout)


cdef inline Array copy_of(Array array, Layout layout):
    cdef PyObject* operand = <PyObject*>array
    return defer(array._storage.backend, <Op>copies[layout.code], &operand, 1, layout)


cpdef constant(Engine backend, Layout layout, value):
    """Return an array that is filled with a number."""
    cdef PyObject* operand = <PyObject*>value
    return defer(backend, <Op>copies[layout.code], &operand, 1, layout)


def prepared(Engine backend not None, Op op not None, operands, Layout space not None):
    """Return an expression, and the position in it of `op(*operands)`. The lock is held."""
    cdef tuple given = tuple(operands)
    cdef Storage node = bind(backend, op, PySequence_Fast_ITEMS(given), len(given), space)
    cdef Expression expression = new_expression(backend, space, KEEP_NEVER)
    return expression, add_value(expression, node)


def fuse(arrays):
    """Return the expression of arrays of one shape, for a primitive that stores none of it."""
    cdef list ready = [fusable(<Array?>each) for each in arrays]
    cdef Array first = ready[0]
    cdef Expression expression = new_expression(first._storage.backend, first._layout, KEEP_NEVER)
    cdef Array array
    expression.results = tuple(
        [add_view(expression, array._storage, array._offset, array._layout) for array in ready]
    )
    return expression
