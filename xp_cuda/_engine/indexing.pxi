# The indices that make views (integers, slices, None and Ellipsis), and the simplest gather.

cdef extern from "Python.h":
    PyObject* PyEval_GetGlobals()


cdef struct Selection:
    Py_ssize_t shift
    bint has_ellipsis


def out_of_bounds(index, axis, size):
    return IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")


def too_many_indices(ndim, used):
    return IndexError(
        f"too many indices for array: array is {ndim}-dimensional, but {used} were indexed"
    )


cdef inline bint is_integer(item) noexcept:
    """Like NumPy's scalars, ours select views."""
    if type(item) is int:
        return True
    if is_array(<PyObject*>item):
        return (<Array>item)._layout.use == SCALAR and INT8 <= (<Array>item)._layout.code <= UINT64
    return INT8 <= kind_of_scalar(item) <= UINT64


cdef inline Py_ssize_t position_at(item, int axis, Py_ssize_t length) except -1:
    cdef int overflow = 0
    cdef int64_t index = PyLong_AsLongLongAndOverflow(item, &overflow)  # which calls `__index__`
    if overflow or not -length <= index < length:
        raise out_of_bounds(operator.index(item), axis, length)
    return index + length if index < 0 else index


cdef inline int picks_element(Array array, key, Py_ssize_t* offset) except -1:
    """Tell whether a key is a Python int for each axis, and if so find the element."""
    cdef PyObject* single = <PyObject*>key
    cdef PyObject** items = items_of(single) if type(key) is tuple else &single
    cdef PyObject* item
    cdef int axis, ndim = array._layout.ndim
    if (len(<tuple>key) if type(key) is tuple else 1) != ndim or not ndim:
        return False
    for axis in range(ndim):
        if items[axis].ob_type != <PyTypeObject*>int:
            return False
    offset[0] = array._offset
    for axis in range(ndim):
        item = items[axis]
        offset[0] += array._layout.steps[axis] * position_at(
            <object>item, axis, array._layout.lengths[axis]
        )
    return True


cdef Layout selected(Layout layout, key, Selection* selection):
    """Return the layout that a basic key selects, or None for any other key."""
    cdef PyObject* single = <PyObject*>key
    cdef PyObject** items = PySequence_Fast_ITEMS(key) if type(key) is tuple else &single
    cdef Py_ssize_t count = len(<tuple>key) if type(key) is tuple else 1
    cdef Py_ssize_t k, start, stop, step, length, integers = 0, slices = 0, added = 0, ellipses = 0
    cdef int axis = 0, place = 0
    for k in range(count):
        if type(<object>items[k]) is slice:
            slices += 1
        elif <object>items[k] is None:
            added += 1
        elif <object>items[k] is Ellipsis:
            ellipses += 1
        elif is_integer(<object>items[k]):
            integers += 1
        else:
            return None
    cdef Py_ssize_t spare = layout.ndim - integers - slices, ndim = layout.ndim - integers + added
    if spare < 0:
        raise too_many_indices(layout.ndim, integers + slices)
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    cdef int role = role_of_view(layout, ndim)
    cdef Layout result = (
        blank_layout(ndim, layout.code, role) if ndim else element_layout(layout.code, role)
    )
    selection.shift, selection.has_ellipsis = 0, ellipses
    for k in range(count + (not ellipses)):
        if k == count or <object>items[k] is Ellipsis:
            for _ in range(spare):
                result.lengths[place] = layout.lengths[axis]
                result.steps[place] = layout.steps[axis]
                axis, place = axis + 1, place + 1
        elif <object>items[k] is None:
            result.lengths[place], result.steps[place] = 1, 0
            place += 1
        elif type(<object>items[k]) is slice:
            PySlice_Unpack(<object>items[k], &start, &stop, &step)
            length = result.lengths[place] = PySlice_AdjustIndices(
                layout.lengths[axis], &start, &stop, step
            )
            result.steps[place] = layout.steps[axis] * (step if length > 1 else 1)
            selection.shift += start * layout.steps[axis] if length else 0
            axis, place = axis + 1, place + 1
        else:
            selection.shift += position_at(
                <object>items[k], axis, layout.lengths[axis]
            ) * layout.steps[axis]
            axis += 1
    return measured(result) if ndim else result


def basic_view(Array array not None, key):
    """Return the view that a basic key selects, even if that is one element."""
    cdef Selection selection
    cdef Layout layout = selected(array._layout, key, &selection)
    if layout is None:
        raise TypeError("the key is not basic")
    return view_of(array._storage, array._offset + selection.shift, layout)


cdef Array element_at(Storage storage, Py_ssize_t offset, int code):
    """Return an element as a scalar, which keeps the value that it has now."""
    cdef PyObject* backend = <PyObject*>storage.backend
    cdef PyObject* layout = elements[code * ROLE_COUNT + WRITABLE]
    cdef Storage node
    cdef Value value
    cdef char* known
    if (
        storage.op is not None or storage.watcher is not None
        or storage.exposed or storage.memory.unfilled
    ):
        return element_copy(view_of(storage, offset, <Layout>layout))
    lock.enter()
    try:
        make_way(<Engine>backend, 0)
        known = copied_byte(storage, offset)
        if known:
            copy_element(&value, known, code)
            return known_scalar(<Engine>backend, code, &value)
        node = new_copy(<Engine>backend, element_copies[code])
        node.weight += INPUT_WEIGHT
        aim(node.edges, storage, offset, <Layout>layout)
        link(node.edges)
        return handed_out(node)
    finally:
        lock.leave()


cdef Array element_copy(Array element):
    cdef PyObject* operand = <PyObject*>element
    cdef int code = element._layout.code
    cdef Layout layout = element_layout(code, SCALAR)
    return defer(element._storage.backend, <Op>element_copies[code], &operand, 1, layout)


cdef inline bint is_viewed_by_caller(Array array) except -1:
    """Tell whether an element is to be a view, as it is in code that was written for CuPy."""
    if settings.views_elements is None or array._layout.use > READONLY:
        return False
    cdef PyObject* names = PyEval_GetGlobals()
    return names != NULL and settings.views_elements(<object>names)


cdef get_item(Array array, key):
    cdef Selection selection
    cdef Py_ssize_t offset
    cdef PyObject* operand = <PyObject*>array
    if array._layout.use != IOTA and picks_element(array, key, &offset):
        if not is_viewed_by_caller(array):
            return element_at(array._storage, offset, array._layout.code)
    cdef Layout layout = selected(array._layout, key, &selection)
    if layout is None:
        return upcalls.select(array, key)
    offset = array._offset + selection.shift
    if not (layout.ndim or selection.has_ellipsis or is_viewed_by_caller(array)):
        if layout.use == IOTA:
            return element_copy(view_of(array._storage, offset, layout))
        return element_at(array._storage, offset, layout.code)
    if array._layout.use != SCALAR:
        return view_of(array._storage, offset, layout)
    # A copy, so that a write cannot change the scalar.
    op = <Op>(copies[layout.code] if layout.ndim else element_copies[layout.code])
    return defer(
        array._storage.backend, op, &operand, 1, packed(shape_of(layout), dtypes[layout.code])
    )


cdef bint is_ready_to_assign(value, Layout layout) noexcept:
    """Tell whether a value needs no converting, reshaping or warning."""
    cdef Value unused
    if not is_array(<PyObject*>value):
        if read_plain_number(value, layout.code, &unused):
            return True
        return kind_of_scalar(value) == layout.code
    return can_be_assigned(<Array>value, layout)


cdef inline bint can_be_assigned(Array value, Layout layout) noexcept nogil:
    return fits_into(value._layout, layout) and (
        value._layout.code < COMPLEX64 or layout.code >= COMPLEX64
    )


cdef inline bint is_same_array(Array a, Array b) noexcept nogil:
    return a._storage is b._storage and a._offset == b._offset and same_layout(a._layout, b._layout)


cdef inline Array basic_destination(Array array, key):
    """Return the view that a key selects, or None if that is not basic."""
    cdef Selection selection
    cdef Py_ssize_t offset
    if picks_element(array, key, &offset):
        return view_of(array._storage, offset, element_layout(array._layout.code, WRITABLE))
    cdef Layout layout = selected(array._layout, key, &selection)
    if layout is None:
        return None
    return view_of(array._storage, array._offset + selection.shift, layout)


cdef int set_item(Array array, key, value) except -1:
    cdef PyObject* operand = <PyObject*>value
    cdef PyObject* op = copies[array._layout.code]
    if array._layout.use == READONLY:
        check_writable(array._layout)
    cdef Array destination = basic_destination(array, key)
    if destination is None or not is_ready_to_assign(value, destination._layout):
        upcalls.assign(array, key, destination, value)
        return 0
    if is_array(operand) and is_same_array(<Array>value, destination):
        return 0  # the second half of `a[key] += b`
    return store_at(destination, <Op>op, &operand, 1)


cdef PyObject* vector_takes[<int>DTYPE_COUNT * 2]  # by a signed index, and by uint64
keep_for_good(vector_takes, [
    op_of("take", (dtype, *[dtypes[code] for code in (INT64, INT64, index, INT64, INT64)]), dtype)
    for dtype in dtypes for index in (INT64, UINT64)
])


def take_from_vector(Array source not None, Array index not None):
    """Return `source[index]` if the host finds the indices in range, and otherwise None."""
    cdef Layout layout = source._layout
    if layout.ndim != 1 or not is_within(index, layout.size):
        return None
    table = view_of(source._storage, source._offset, layout.with_role(TABLE))
    cdef tuple operands = (table, 0, 0, index, layout.size, layout.steps[0])
    return defer(
        source._storage.backend, <Op>vector_takes[2 * layout.code + (index._layout.code == UINT64)],
        PySequence_Fast_ITEMS(operands), 6, new_layout(index._layout.lengths, 1, layout.code, NULL),
    )
