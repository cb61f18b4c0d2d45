# The dtypes, by number, and single values of them.

cdef enum:
    BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64
    FLOAT16, BFLOAT16, FLOAT32, FLOAT64, COMPLEX64, COMPLEX128
    DTYPE_COUNT
    # Python's numbers, which take the dtype of the other operand.
    WEAK_INT = 15
    WEAK_FLOAT, WEAK_COMPLEX, KIND_COUNT
    NOT_A_SCALAR = -1

# bfloat16 is not NumPy's own. Until `admit_bfloat16`, a record of its size keeps its place.
BFLOAT16_STAND_IN = np.dtype([("bfloat16", "u2")])
cdef list dtypes = [
    *map(np.dtype, "? i1 i2 i4 i8 u1 u2 u4 u8 f2".split()),
    BFLOAT16_STAND_IN,
    *map(np.dtype, "f4 f8 c8 c16".split()),
]
cdef list scalar_types = [*[dtype.type for dtype in dtypes], int, float, complex]
scalar_types[BFLOAT16] = None
cdef dict codes = {dtype: code for code, dtype in enumerate(dtypes)}
cdef int[DTYPE_COUNT] itemsizes = [1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16]

DTYPES = dtypes

cdef union Value:
    uint8_t u8
    uint16_t u16
    uint32_t u32
    uint64_t u64
    float f32
    double f64
    float[2] c64
    double[2] c128


cdef inline int code_of(dtype) except -1:
    cdef int code
    for code in range(FLOAT64, -1, -1):
        if dtypes[code] is dtype:
            return code
    return codes[dtype]


cdef inline bint is_signed(int code) noexcept nogil:
    return INT8 <= code <= INT64


cdef inline int64_t integer_in(const Value* value, int code) noexcept nogil:
    """Widen a boolean or an integer."""
    if itemsizes[code] == 8:
        return <int64_t>value.u64
    if itemsizes[code] == 4:
        return <int64_t><int32_t>value.u32 if code == INT32 else <int64_t>value.u32
    if itemsizes[code] == 2:
        return <int64_t><int16_t>value.u16 if code == INT16 else <int64_t>value.u16
    if code == BOOL:
        return value.u8 != 0
    return <int64_t><int8_t>value.u8 if code == INT8 else <int64_t>value.u8


cdef inline void set_integer(Value* value, int code, uint64_t number) noexcept nogil:
    """Narrow an integer, with wrapping."""
    if itemsizes[code] == 8:
        value.u64 = number
    elif itemsizes[code] == 4:
        value.u32 = <uint32_t>number
    elif itemsizes[code] == 2:
        value.u16 = <uint16_t>number
    else:
        value.u8 = number != 0 if code == BOOL else <uint8_t>number


cdef inline void copy_element(void* target, const void* source, int code) noexcept nogil:
    if itemsizes[code] == 8:
        memcpy(target, source, 8)  # inlined
    else:
        memcpy(target, source, itemsizes[code])


cdef inline double real_in(const Value* value, int code) noexcept nogil:
    return value.f64 if code == FLOAT64 else value.f32


cdef inline void set_real(Value* value, int code, double number) noexcept nogil:
    if code == FLOAT64:
        value.f64 = number
    else:
        value.f32 = <float>number


cdef inline bint is_host_real(int code) noexcept nogil:
    return code == FLOAT64 or code == FLOAT32


cdef inline bint cast_value(Value* value, int source, int target) noexcept nogil:
    """Cast in place, unless a GPU might give other bits."""
    return (source == target and source != BOOL) or convert_value(value, source, target)


cdef bint convert_value(Value* value, int source, int target) noexcept nogil:
    cdef int64_t whole
    cdef double real
    if not (target <= UINT64 or is_host_real(target)):
        return False
    if source <= UINT64:
        whole = integer_in(value, source)
        if target <= UINT64:
            set_integer(value, target, whole)
        elif source == UINT64 and whole < 0:
            return False
        elif target == FLOAT32:
            value.f32 = <float>whole
        else:
            value.f64 = <double>whole
        return True
    if not is_host_real(source):
        return False
    real = real_in(value, source)
    if target == BOOL:
        value.u8 = real != 0
    elif target > UINT64 and not isnan(real):
        set_real(value, target, real)
    elif fabs(real) < 2147483648.0:
        set_integer(value, target, <int64_t>real)
    else:
        return False
    return True


cdef inline int kind_of_scalar(scalar) noexcept:
    cdef int kind
    if type(scalar) is float:
        return WEAK_FLOAT
    if type(scalar) is int:
        return WEAK_INT
    if type(scalar) is bool:
        return BOOL
    for kind in range(KIND_COUNT - 1, -1, -1):
        if scalar_types[kind] is type(scalar):
            return kind
    return NOT_A_SCALAR


cdef int default_code(number) noexcept:
    """Return the dtype that NumPy gives a number, or NOT_A_SCALAR where that is in doubt."""
    cdef Value unused
    cdef int kind = kind_of_scalar(number)
    if kind == WEAK_INT:
        return INT64 if read_plain_number(number, INT64, &unused) else NOT_A_SCALAR
    return FLOAT64 if kind == WEAK_FLOAT else COMPLEX128 if kind == WEAK_COMPLEX else kind


cdef int read_numpy_scalar(scalar, Value* value) except -1:
    cdef Py_buffer buffer
    PyObject_GetBuffer(scalar, &buffer, PyBUF_SIMPLE)
    memcpy(value, buffer.buf, min(<size_t>buffer.len, sizeof(Value)))
    PyBuffer_Release(&buffer)
    return 0


cdef inline bint read_plain_number(number, int code, Value* value) noexcept:
    """Convert a Python number that has nothing to warn of, or to refuse."""
    cdef int overflow = 0
    cdef int64_t whole
    cdef double real
    if type(number) is float:
        real = number
        if not (code == FLOAT64 or (code == FLOAT32 and fabs(real) < 3.4e38)):
            return False
        set_real(value, code, real)
        return True
    if not (type(number) is int or type(number) is bool):
        return False
    whole = PyLong_AsLongLongAndOverflow(number, &overflow)
    if overflow:
        return False
    if code == INT64:
        value.u64 = whole
        return True
    if is_host_real(code):
        set_real(value, code, <double>whole)
        return True
    if code > UINT64 or (whole < 0 and not is_signed(code)):
        return False
    set_integer(value, code, whole)
    return integer_in(value, code) == whole


cdef inline int read_scalar(scalar, int wanted, Value* value) except -1:
    """Read a number as the dtype that is wanted, or as its own. Return which."""
    if wanted >= 0 and read_plain_number(scalar, wanted, value):
        return wanted
    return read_by_numpy(scalar, wanted, value)


cdef int read_by_numpy(scalar, int wanted, Value* value) except -1:
    cdef int kind = kind_of_scalar(scalar)
    if not 0 <= kind < DTYPE_COUNT or type(scalar) is bool:
        scalar, kind = scalar_types[wanted](scalar), wanted
        if type(scalar) is not scalar_types[wanted]:
            raise TypeError(f"expected a number or an xp_cuda array, not {type(scalar).__name__}")
    read_numpy_scalar(scalar, value)
    return wanted if wanted >= 0 and cast_value(value, kind, wanted) else kind


cdef numpy_scalar(const Value* value, int code):
    return np.frombuffer(PyBytes_FromStringAndSize(<char*>value, itemsizes[code]), dtypes[code])[0]


cdef python_number(const Value* value, int code):
    if is_host_real(code):
        return real_in(value, code)
    if code == BOOL:
        return value.u8 != 0
    if code == UINT64:
        return value.u64
    return integer_in(value, code) if code < UINT64 else numpy_scalar(value, code).item()
