# The plain calls of ufuncs: on arrays and scalars, with no keyword but `out`.

cdef list named_ufuncs = [None] * NAMED_COUNT


cdef class Ufunc:
    """A subclass has `_plain_op`, to choose a loop, and `_call` and `_operate` for all the rest."""

    cdef int arity
    cdef list loops  # by the kinds of the operands: an Op, False if there is no plain one, or None

    def __init__(self, str name, int arity):
        self.arity, self.loops = arity, [None] * (KIND_COUNT * KIND_COUNT)
        if name in numbers_by_name and named_ufuncs[numbers_by_name[name]] is None:
            named_ufuncs[numbers_by_name[name]] = self

    def __call__(self, *operands, **options):
        result = call_if_plain(self, operands, options)
        return self._call(*operands, **options) if result is None else result

    def _call_if_plain(self, tuple operands not None, dict options not None):
        return call_if_plain(self, operands, options)


cdef call_if_plain(Ufunc ufunc, tuple operands, dict options):
    out = options.get("out") if options else None
    if type(out) is tuple and len(<tuple>out) == 1:
        out = (<tuple>out)[0]
    if len(operands) != ufunc.arity or ufunc.arity > 2 or (
        options and len(options) != ("out" in options)
    ):
        return None
    if out is not None and not isinstance(out, Array):
        return None
    return call_plainly(ufunc, PySequence_Fast_ITEMS(operands), out)


cdef Array call_plainly(Ufunc ufunc, PyObject** operands, Array out):
    """Return None if the call is not a plain one."""
    cdef PyObject* layouts[2]
    cdef Value unused
    cdef Array array = None
    cdef int k, kind, arrays = 0, kinds = 0
    for k in range(ufunc.arity):
        if is_array(operands[k]):
            array = <Array>operands[k]
            layouts[arrays], kind = <PyObject*>array._layout, array._layout.code
            arrays += 1
        else:
            kind = kind_of_scalar(<object>operands[k])
            if kind == NOT_A_SCALAR:
                return None
        kinds = kinds * KIND_COUNT + kind
    if not arrays:
        return None
    loop = ufunc.loops[kinds]
    if loop is None:
        types = scalar_types[kinds // KIND_COUNT], scalar_types[kinds % KIND_COUNT]
        loop = ufunc.loops[kinds] = ufunc._plain_op(*types[2 - ufunc.arity :]) or False
    if loop is False:
        return None
    cdef Op op = <Op>loop
    for k in range(ufunc.arity if arrays < ufunc.arity else 0):
        if type(<object>operands[k]) is int and input_code(op, k) <= UINT64:
            if not read_plain_number(<object>operands[k], input_code(op, k), &unused):
                return None  # an error, except in a comparison
    if out is None:
        layout = <Layout>layouts[0]
        if not (layouts[0] == layouts[arrays - 1] and layout.is_plain and layout.code == op.code):
            layout = combined(layouts, arrays, op.code)
        return defer(array._storage.backend, op, operands, ufunc.arity, layout)
    for k in range(arrays):
        if op.code != out._layout.code or not fits_into(<Layout>layouts[k], out._layout):
            return None
    store_at(out, op, operands, ufunc.arity)
    return out


cdef operate(int name, left, right, Array out=None):
    """Serve a binary operator. `out` is the left operand of an augmented assignment."""
    cdef PyObject* operands[2]
    operands[0], operands[1] = <PyObject*>left, <PyObject*>right
    if out is not None and out._layout.use == SCALAR:
        out = None
    result = call_plainly(<Ufunc>named_ufuncs[name], operands, out)
    return named_ufuncs[name]._operate(left, right, out) if result is None else result


cdef operate_on_one(int name, Array array, Array out=None):
    cdef PyObject* operand = <PyObject*>array
    if out is not None and out._layout.use == SCALAR:
        out = None
    result = call_plainly(<Ufunc>named_ufuncs[name], &operand, out)
    return named_ufuncs[name]._call(array, out=out) if result is None else result


cdef raise_to(Array base, exponent, Array out=None):
    """As in NumPy, `** 2` is `square`, which also compiles faster."""
    if type(exponent) is int and exponent == 2 and (base._layout.ndim or base._layout.code != BOOL):
        return operate_on_one(SQUARE, base, out)
    return operate(POWER, base, exponent, out)


cdef multiply_matrices(left, right):
    if isinstance(left, Array) and isinstance(right, Array):
        code = (<Array>left)._layout.code
        if code == (<Array>right)._layout.code:
            result = small_product(left, right, dtypes[code])
            if result is not None:
                return result
    return named_ufuncs[MATMUL]._operate(left, right, None)
