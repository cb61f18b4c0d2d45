# The base of `ndarray`: its operators, indexing, simplest attributes and conversions to numbers.

cdef int[6] comparisons = [LESS, LESS_EQUAL, EQUAL, NOT_EQUAL, GREATER, GREATER_EQUAL]


@cython.no_gc_clear
@cython.freelist(8)
cdef class Array:
    """A storage, the byte offset of the first element, and a layout.

    Its subclass has `_reshape_in_place`, `_compare_with_no_number` and `_refuse_as_index`.
    """

    cdef readonly Storage _storage
    cdef readonly Py_ssize_t _offset
    cdef readonly Layout _layout
    cdef object __weakref__

    def __dealloc__(self):
        let_go(self)

    @property
    def shape(self):
        return shape_of(self._layout)

    @shape.setter
    def shape(self, shape):
        self._reshape_in_place(shape)

    @shape.deleter
    def shape(self):
        raise AttributeError("Cannot delete array shape")

    @property
    def strides(self):
        return tuple_of(self._layout.steps, self._layout.ndim)

    @property
    def dtype(self):
        return dtypes[self._layout.code]

    @property
    def ndim(self):
        return self._layout.ndim

    @property
    def size(self):
        return self._layout.size

    @property
    def itemsize(self):
        return itemsizes[self._layout.code]

    @property
    def nbytes(self):
        return self._layout.nbytes

    @property
    def T(self):
        return view_of(self._storage, self._offset, reversed_axes(self._layout))

    def __len__(self):
        if not self._layout.ndim:
            raise TypeError("len() of unsized object")
        return self._layout.lengths[0]

    def __getitem__(self, key):
        return get_item(self, key)

    def __setitem__(self, key, value):
        set_item(self, key, value)

    def __delitem__(self, key):
        raise ValueError("cannot delete array elements")

    def __bool__(self):
        if self._layout.size != 1:
            return bool(np.broadcast_to(False, self.shape))  # raises NumPy's error
        return bool(number_in(self))

    def __int__(self):
        return int(only_element(self))

    def __float__(self):
        return float(only_element(self))

    def __index__(self):
        if self._layout.ndim or not INT8 <= self._layout.code <= UINT64:
            self._refuse_as_index()
        return number_in(self)

    def __richcmp__(self, other, int relation):
        if relation in (Py_EQ, Py_NE) and (other is None or isinstance(other, str)):
            return self._compare_with_no_number(relation == Py_NE)
        return operate(comparisons[relation], self, other)

    def __neg__(self): return operate_on_one(NEGATIVE, self)
    def __pos__(self): return operate_on_one(POSITIVE, self)
    def __abs__(self): return operate_on_one(ABSOLUTE, self)
    def __invert__(self): return operate_on_one(INVERT, self)

    def __add__(self, other): return operate(ADD, self, other)
    def __radd__(self, other): return operate(ADD, other, self)
    def __iadd__(self, other): return operate(ADD, self, other, self)
    def __sub__(self, other): return operate(SUBTRACT, self, other)
    def __rsub__(self, other): return operate(SUBTRACT, other, self)
    def __isub__(self, other): return operate(SUBTRACT, self, other, self)
    def __mul__(self, other): return operate(MULTIPLY, self, other)
    def __rmul__(self, other): return operate(MULTIPLY, other, self)
    def __imul__(self, other): return operate(MULTIPLY, self, other, self)
    def __truediv__(self, other): return operate(DIVIDE, self, other)
    def __rtruediv__(self, other): return operate(DIVIDE, other, self)
    def __itruediv__(self, other): return operate(DIVIDE, self, other, self)
    def __floordiv__(self, other): return operate(FLOOR_DIVIDE, self, other)
    def __rfloordiv__(self, other): return operate(FLOOR_DIVIDE, other, self)
    def __ifloordiv__(self, other): return operate(FLOOR_DIVIDE, self, other, self)
    def __mod__(self, other): return operate(REMAINDER, self, other)
    def __rmod__(self, other): return operate(REMAINDER, other, self)
    def __imod__(self, other): return operate(REMAINDER, self, other, self)
    def __and__(self, other): return operate(BITWISE_AND, self, other)
    def __rand__(self, other): return operate(BITWISE_AND, other, self)
    def __iand__(self, other): return operate(BITWISE_AND, self, other, self)
    def __or__(self, other): return operate(BITWISE_OR, self, other)
    def __ror__(self, other): return operate(BITWISE_OR, other, self)
    def __ior__(self, other): return operate(BITWISE_OR, self, other, self)
    def __xor__(self, other): return operate(BITWISE_XOR, self, other)
    def __rxor__(self, other): return operate(BITWISE_XOR, other, self)
    def __ixor__(self, other): return operate(BITWISE_XOR, self, other, self)
    def __lshift__(self, other): return operate(LEFT_SHIFT, self, other)
    def __rlshift__(self, other): return operate(LEFT_SHIFT, other, self)
    def __ilshift__(self, other): return operate(LEFT_SHIFT, self, other, self)
    def __rshift__(self, other): return operate(RIGHT_SHIFT, self, other)
    def __rrshift__(self, other): return operate(RIGHT_SHIFT, other, self)
    def __irshift__(self, other): return operate(RIGHT_SHIFT, self, other, self)
    def __matmul__(self, other): return multiply_matrices(self, other)
    def __rmatmul__(self, other): return operate(MATMUL, other, self)
    def __imatmul__(self, other): return operate(MATMUL, self, other, self)
    def __ipow__(self, other): return raise_to(self, other, self)

    def __pow__(self, other, modulus):
        return raise_to(self, other) if modulus is None else NotImplemented

    def __rpow__(self, other, modulus):
        return operate(POWER, other, self) if modulus is None else NotImplemented


cpdef only_element(Array array):
    """Return a 0-d array as a Python number."""
    if array._layout.ndim:
        raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
    return number_in(array)
