# The read gate, and the values that the host asks for.

cdef enum:
    MOST_FETCHED = 16  # pieces in one wait, each of at most a page

cdef struct Piece:
    PyObject* storage
    Py_ssize_t start, nbytes
    uint64_t version
    bint is_page


# While work that was abandoned may have left garbage on a GPU, this has a function that raises.
cdef list spoilers = []
SPOILERS = spoilers


cpdef inline int raise_if_spoilt() except -1:
    """Follows each wait, since to abandon the work may be what ended it."""
    if spoilers:
        spoilers[0]()
    return 0


def read(Array array not None):
    """Return the memory behind an array. The caller holds the lock.

    A primitive may fill a new array this way, so the host's copy is dropped.
    """
    touch(array._storage)
    materialize(array._storage)
    drop_pages(array._storage)
    return array._storage.memory, array._offset, array._layout


@cython.final
@cython.no_gc
@cython.freelist(2)
cdef class Parcel:
    """Some bytes on their way to the host. The caller keeps their storages alive."""

    cdef Engine backend
    cdef Piece[MOST_FETCHED] pieces
    cdef int count
    cdef object inbox  # the address of a page for each piece, which the device can write
    cdef char* data


cdef int ask_for(Parcel parcel, Storage storage, Py_ssize_t offset, Py_ssize_t nbytes) except -2:
    """Add an element, with its page if that may be kept. Return its place, or -1 for no room."""
    cdef Piece piece = Piece(<PyObject*>storage, offset, nbytes, storage.version, False)
    cdef int k
    if may_be_copied(storage) and 0 <= offset < storage.layout.nbytes:
        piece.start, piece.is_page = offset - offset % PAGE_BYTES, True
        piece.nbytes = min(PAGE_BYTES, storage.layout.nbytes - piece.start)
    for k in range(parcel.count + 1):
        if k == MOST_FETCHED:
            return -1
        if k == parcel.count:
            parcel.pieces[k], parcel.count = piece, k + 1
        if parcel.pieces[k].storage == piece.storage and parcel.pieces[k].start == piece.start:
            if parcel.pieces[k].nbytes == piece.nbytes:
                return k * PAGE_BYTES + offset - piece.start
    return -1


cdef int learn_elements(Storage storage) except -1:
    """Give the latest scalars taken from a storage the values that the host now has.

    Otherwise `key = a[i]`, once written back, would drop the page and make the next key unknown.
    """
    cdef list elements = []
    cdef Edge* edge = storage.readers
    cdef Storage element
    cdef Value value
    cdef char* known
    for _ in range(MAX_SPARED_READERS):
        if not edge:
            break
        if is_alive(edge.reader) and is_element_of(<Storage>edge.reader, storage):
            elements.append(<object>edge.reader)
        edge = edge.next
    for element in elements:
        known = copied_byte(storage, element.edges.offset) if (
            is_element_of(element, storage)
        ) else NULL
        if known:
            copy_element(&value, known, element.layout.code)
            become_known(element, &value)
    return 0


cdef inline bint is_element_of(Storage node, Storage source) noexcept nogil:
    return node.op is not None and node.op.is_element and node.edges.source == <PyObject*>source


cdef int become_known(Storage node, const Value* value) except -1:
    cdef Edge edge
    clear_edge(&edge)
    edge.code, edge.value = node.layout.code, value[0]
    return become_copy(node, &edge)


cdef int fetch(Parcel parcel) except -1:
    """Start the copies, and wait for them without the lock, which the caller holds."""
    cdef Engine backend = parcel.backend
    cdef Queue queue = current_queue(backend.scheduler)
    cdef bint on_tape = backend.plans is not None and takes_shortcuts(backend)
    cdef int k, depth
    cdef size_t target
    cdef list memories = [(<Storage>parcel.pieces[k].storage).memory for k in range(parcel.count)]
    cdef Piece* piece
    cdef Memory memory
    if not backend.inboxes:
        backend.inboxes.append(backend.new_inbox(MOST_FETCHED * PAGE_BYTES))
    parcel.inbox = backend.inboxes.pop()
    backend.fetches += 1
    parcel.data = <char*><size_t>parcel.inbox
    if backend.scheduler.ordering:
        backend.order(memories, ())
    for k in range(parcel.count):
        piece, memory = &parcel.pieces[k], memories[k]
        target = <size_t>parcel.data + k * PAGE_BYTES
        on_tape = on_tape and post(queue, memory.ptr + piece.start, target, piece.nbytes)
        if not on_tape:
            backend.start_download(memory.ptr + piece.start, target, piece.nbytes)
    if on_tape:
        flush_tape(queue)
        depth = lock.step_aside()
        try:
            await_batch(queue, queue.launched)
        finally:
            lock.step_back(depth)
        raise_if_spoilt()
    else:
        backend.end_downloads()
    for k in range(parcel.count):
        piece = &parcel.pieces[k]
        if piece.is_page and (<Storage>piece.storage).version == piece.version:
            keep_page(
                <Storage>piece.storage, piece.start, parcel.data + k * PAGE_BYTES, piece.nbytes
            )
    for k in range(parcel.count):
        learn_elements(<Storage>parcel.pieces[k].storage)
    return 0


cdef inline Parcel new_parcel(Engine backend):
    cdef Parcel parcel = Parcel.__new__(Parcel)
    parcel.backend = backend
    return parcel


cdef inline int unpack(Parcel parcel) except -1:
    """Give back the inbox. After a wait that was cut short it is lost: it may yet be written."""
    if parcel.inbox is not None:
        parcel.backend.inboxes.append(parcel.inbox)
    return 0


cdef bint suits_host(Storage node, int* budget) noexcept nogil:
    """Tell whether the host could compute a pending scalar, given the elements that it reads."""
    cdef int k
    if node.op is None:
        return node.layout.use != IOTA
    budget[0] -= 1
    if budget[0] < 0 or node.op.code != node.layout.code or node.arity != node.op.arity:
        return False
    if not node.op.is_element and (
        node.layout.ndim or not (node.op.on_host and takes_shortcuts(node.backend))
    ):
        return False
    for k in range(node.arity):
        if node.edges[k].source and not suits_host(<Storage>node.edges[k].source, budget):
            return False
    return True


cdef bint evaluate_on_host(Array array, Value* result) except -1:
    """Fetch the elements that a value needs and compute it, or return False."""
    cdef Expression expression = new_expression(array._storage.backend, array._layout, KEEP_NEVER)
    cdef int position = add_view(expression, array._storage, array._offset, array._layout)
    cdef Parcel parcel = new_parcel(expression.backend)
    cdef Value[INLINE_EDGES] values
    cdef int[INLINE_EDGES] codes
    cdef Step* step
    cdef char* known
    cdef int k, j
    for k in range(expression.length):
        step = &expression.program[k]
        if step.kind == INPUT:
            known, step.first_argument = copied_byte(<Storage>step.storage, step.offset), -1
            if known:
                memcpy(&step.value, known, itemsizes[step.code])
                continue
            step.first_argument = ask_for(
                parcel, <Storage>step.storage, step.offset, itemsizes[step.code]
            )
            if step.first_argument < 0:
                return False
    if parcel.count:
        fetch(parcel)
    for k in range(expression.length):
        step = &expression.program[k]
        if step.kind == INPUT and step.first_argument >= 0:
            memcpy(&step.value, parcel.data + step.first_argument, itemsizes[step.code])
    unpack(parcel)
    for k in range(expression.length):
        step = &expression.program[k]
        if step.kind == OPERATION:
            for j in range(step.arity):
                values[j] = expression.program[expression.arguments[step.first_argument + j]].value
                codes[j] = expression.program[expression.arguments[step.first_argument + j]].code
            if not compute(<Op>step.what, values, codes, &step.value):
                return False
            remember(step)
    result[0] = expression.program[position].value
    return True


cdef int remember(Step* step) except -1:
    cdef Storage node = <Storage>step.storage
    if node.handle and node.version == step.version and takes_shortcuts(node.backend):
        become_known(node, &step.value)
    return 0


cdef inline int value_of(Array array, Value* result) except -1:
    """Read the only element of an array."""
    cdef Storage storage = array._storage
    if holds_known(array) and not is_watched(storage.backend.scheduler):
        result[0] = storage.edges.value
        return 0
    return ask(array, result)


cdef int ask(Array array, Value* result) except -1:
    cdef int budget = 64
    lock.enter()
    try:
        array = fusable(array)
        settle(array._storage)
        if not (suits_host(array._storage, &budget) and evaluate_on_host(array, result)):
            if array._layout.use == IOTA:
                array = stored_copy(array)
            materialize(array._storage)
            evaluate_on_host(array, result)
        return 0
    finally:
        lock.leave()


cpdef number_in(Array array):
    """Return the only element of an array, as a Python number."""
    cdef Value value
    value_of(array, &value)
    return python_number(&value, array._layout.code)


def bytes_in(Array array not None):
    """Return the bytes of the only element of an array."""
    cdef Value value
    value_of(array, &value)
    return PyBytes_FromStringAndSize(<char*>&value, itemsizes[array._layout.code])


cpdef bint is_within(Array index, Py_ssize_t length, bint once_each=False) except -1:
    """Tell whether the host finds all of a short vector of indices within an axis of `length`.

    It costs a wait, as a check on the device does, but none while the indices do not change.
    """
    cdef Storage storage = index._storage
    cdef Layout layout = index._layout
    cdef Py_ssize_t k, offset, start = index._offset + layout.low
    cdef Parcel parcel = new_parcel(storage.backend)
    cdef set seen = set() if once_each else None
    cdef Value value
    cdef char* known
    if layout.ndim != 1 or layout.use == IOTA or not 0 < layout.high - layout.low <= 4 * PAGE_BYTES:
        return False
    if storage.layout.nbytes > LARGEST_COPIED or not takes_shortcuts(storage.backend):
        return False
    with lock:
        touch(storage)
        materialize(storage)
        if not may_be_copied(storage):
            return False
        for offset in range(start - start % PAGE_BYTES, index._offset + layout.high, PAGE_BYTES):
            if not copied_byte(storage, offset):
                ask_for(parcel, storage, offset, 1)
        if parcel.count:
            fetch(parcel)
            unpack(parcel)
        for k in range(layout.size):
            known = copied_byte(storage, index._offset + k * layout.steps[0])
            if not known:
                return False
            memcpy(&value, known, itemsizes[layout.code])
            offset = integer_in(&value, layout.code)
            if not (-length if is_signed(layout.code) else 0) <= offset < length:
                return False
            if once_each:
                seen.add(offset + length if offset < 0 else offset)
        return not once_each or len(seen) == layout.size
