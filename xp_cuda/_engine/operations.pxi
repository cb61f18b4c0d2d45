# Elementwise operations, and reductions.

cdef enum:
    ON_DEVICE_ONLY, COPY, WHERE
    EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL
    ISNAN, ISINF, ISFINITE, LOGICAL_AND, LOGICAL_OR, LOGICAL_XOR, LOGICAL_NOT
    ADD, SUBTRACT, MULTIPLY, SQUARE, NEGATIVE, POSITIVE, ABSOLUTE, MAXIMUM, MINIMUM
    SIGN, FLOOR, CEIL, TRUNC, RINT, DIVIDE, SQRT
    FLOOR_DIVIDE, REMAINDER, BITWISE_AND, BITWISE_OR, BITWISE_XOR, INVERT, LEFT_SHIFT, RIGHT_SHIFT
    POWER, MATMUL, NAMED_COUNT

cdef dict numbers_by_name = {
    name: number
    for number, name in enumerate(
        """copy where equal not_equal less less_equal greater greater_equal isnan isinf isfinite
        logical_and logical_or logical_xor logical_not add subtract multiply square negative
        positive absolute maximum minimum sign floor ceil trunc rint divide sqrt floor_divide
        remainder bitwise_and bitwise_or bitwise_xor invert left_shift right_shift power
        matmul""".split(),
        COPY,
    )
}

cdef uint32_t ops_made = 0


cdef class Op:
    """An elementwise operation, with the dtypes that its arguments are cast to."""

    cdef readonly str name
    cdef readonly tuple inputs
    cdef readonly object output
    cdef readonly int weight  # what it adds to the size of an expression
    # Its case in the tape's kernel, and a bit for each edition of that kernel that has the case.
    cdef public int tape_code
    cdef public uint32_t editions
    cdef int interpreter_case  # 0 until it is asked for, and -1 if there is none
    cdef uint32_t serial
    cdef bytes input_bytes
    cdef const char* input_codes
    cdef int arity, code
    cdef int on_host  # which of `compute`'s operations it is
    cdef bint is_element  # it copies one element, which others may as well read where it lies
    # Its steps on the tape. For `take`: the `load`, and the `position` on each axis.
    cdef tuple parts
    cdef bint is_store
    cdef bint is_wide  # it takes or gives a complex128

    def __init__(self, str name, tuple inputs, output, int weight=1):
        global ops_made
        ops_made += 1
        self.serial = ops_made
        self.name, self.weight = name, weight
        self.input_bytes = bytes([code_of(dtype) for dtype in inputs])
        self.input_codes = self.input_bytes
        self.arity, self.code = len(inputs), code_of(output)
        look_up_dtypes(self)
        self.is_wide = self.code == COMPLEX128 or COMPLEX128 in self.input_bytes
        if type(self) is Op:
            self.on_host = host_number(numbers_by_name.get(name, ON_DEVICE_ONLY), self.input_bytes)
        if type(self) is Op and name == "take":
            whole = dtypes[INT64]
            positions = [op_of("position", (index, whole, whole), whole) for index in inputs[3::3]]
            self.parts = (op_of("load", (output, whole), output), *positions)
        if type(self) is Op and name == "store":
            self.parts, self.is_store = (op_of("store_at", inputs[1:], output),), True

    def __repr__(self):
        return f"<Op {self.name}({', '.join(map(str, self.inputs))}) -> {self.output}>"


cdef look_up_dtypes(Op op):
    op.inputs, op.output = tuple([dtypes[code] for code in op.input_bytes]), dtypes[op.code]


cdef int host_number(int number, bytes inputs):
    if number <= WHERE or not inputs:
        return number if inputs else ON_DEVICE_ONLY
    cdef int code = inputs[0]
    if code != inputs[len(inputs) - 1] or number >= POWER:
        return ON_DEVICE_ONLY
    if code <= UINT64:
        return ON_DEVICE_ONLY if number in (DIVIDE, SQRT) else number
    return number if is_host_real(code) and number <= SQRT else ON_DEVICE_ONLY


cdef inline int input_code(Op op, int position) noexcept nogil:
    """Return the dtype that an argument is cast to, or -1 if it is taken as it comes."""
    return op.input_codes[position] if position < op.arity else -1


cdef dict ops_by_codes = {}


def interned_op(name, inputs, output, weight=1):
    """Return the one such operation, whether it is asked for by bfloat16 or by its stand-in."""
    cdef Op op = Op(name, inputs, output, weight)
    return ops_by_codes.setdefault((name, op.input_bytes, op.code, weight), op)


op_of = functools.cache(interned_op)


cdef Op element_op(dtype):
    cdef Op op = Op("copy", (dtype,), dtype)
    op.is_element = True
    return op


cdef PyObject* copies[DTYPE_COUNT]
cdef PyObject* element_copies[DTYPE_COUNT]
cdef PyObject* casts[<int>DTYPE_COUNT * <int>DTYPE_COUNT]
cdef PyObject* products[DTYPE_COUNT]
keep_for_good(copies, [op_of("copy", (dtype,), dtype) for dtype in dtypes])
keep_for_good(element_copies, [element_op(dtype) for dtype in dtypes])
keep_for_good(casts, [op_of("cast", (a,), b) for a in dtypes for b in dtypes])
keep_for_good(products, [op_of("multiply", (dtype, dtype), dtype) for dtype in dtypes])
cdef Op add_offsets = op_of("add", (dtypes[INT64], dtypes[INT64]), dtypes[INT64])
cdef Op count_offsets = op_of("iota", (dtypes[INT64],) * 3, dtypes[INT64])


def copy_op(dtype):
    return <Op>copies[code_of(dtype)]


def admit_bfloat16(dtype):
    """Put the real dtype in the place of its stand-in."""
    dtypes[BFLOAT16], scalar_types[BFLOAT16], codes[dtype] = dtype, dtype.type, BFLOAT16
    for op in [<Op>element_copies[BFLOAT16], *ops_by_codes.values()]:
        look_up_dtypes(op)


cdef dict reductions_by_name = {}


cdef Op reduction_op(str name, int code, int output):
    cdef list known = reductions_by_name.get(name)
    if known is None:
        known = reductions_by_name[name] = [None] * (DTYPE_COUNT * DTYPE_COUNT)
    cdef int place = code * DTYPE_COUNT + output
    if known[place] is None:
        known[place] = op_of(f"Reduce_{name}", (dtypes[code],), dtypes[output])
    return known[place]


cdef enum:
    LARGEST_ON_TAPE = 8192  # elements
    TAPE_THREADS = 512
    LARGEST_GROUP = 256

TAPE_BLOCK = TAPE_THREADS


cdef int group_bits_for(Py_ssize_t outputs, Py_ssize_t terms) noexcept nogil:
    cdef int bits = 0
    while 4 << bits < terms and 2 << bits <= LARGEST_GROUP and outputs << bits + 1 <= TAPE_THREADS:
        bits += 1
    return bits


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Reduction:
    """A reduction of a layout over some axes, which are distinct and in range. None is all."""

    cdef readonly str name
    cdef Op op
    cdef Layout source
    cdef uint64_t reduced  # a bit for each axis
    cdef readonly Py_ssize_t terms  # the number of elements that go into each result
    cdef readonly Layout computed
    cdef readonly Layout returned  # the same memory, with the reduced axes if they are kept

    def __init__(self, str name, Layout layout not None, axes, bint keepdims, dtype, output):
        cdef uint64_t reduced = 0 if axes is not None else ~<uint64_t>0
        for axis in axes or ():
            reduced |= <uint64_t>1 << <int>axis
        set_up_reduction(self, name, layout, reduced, keepdims, code_of(dtype), code_of(output))

    @property
    def dtype(self):
        """What the terms are cast to."""
        return self.op.inputs[0]

    @property
    def axes(self):
        return tuple([axis for axis in range(self.source.ndim) if self.reduced >> axis & 1])


cdef Reduction set_up_reduction(
    Reduction reduction, str name, Layout source, uint64_t reduced, bint keepdims,
    int code, int output,
):
    cdef Py_ssize_t[MAX_AXES] kept_lengths, lengths
    cdef int[MAX_AXES] order, kept_order, places
    cdef int axis, k, kept = 0, ndim = source.ndim
    cdef PyObject* operand = <PyObject*>source
    reduction.name, reduction.op, reduction.source = name, reduction_op(name, code, output), source
    reduction.reduced, reduction.terms = reduced, 1
    for axis in range(ndim):
        lengths[axis], places[axis] = 1, kept
        if reduced >> axis & 1:
            reduction.terms *= source.lengths[axis]
        else:
            kept_lengths[kept] = lengths[axis] = source.lengths[axis]
            kept += 1
    agreed_order(&operand, 1, ndim, order)
    kept = 0
    for k in range(ndim):
        if not reduced >> order[k] & 1:
            kept_order[kept] = places[order[k]]
            kept += 1
    reduction.computed = new_layout(kept_lengths, kept, output, kept_order)
    reduction.returned = (
        new_layout(lengths, ndim, output, order) if keepdims else reduction.computed
    )
    return reduction
