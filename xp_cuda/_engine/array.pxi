# The base of `ndarray`: its operators, indexing, simplest attributes and conversions to numbers.

cdef int[6] comparisons = [LESS, LESS_EQUAL, EQUAL, NOT_EQUAL, GREATER, GREATER_EQUAL]


@cython.no_gc_clear
cdef class Array:
    """A storage, the byte offset of the first element, and a layout.

    Its subclass has `_reshape_in_place`, `_compare_with_no_number` and `_refuse_as_index`.
    """

    cdef readonly Storage _storage
    cdef readonly Py_ssize_t _offset
    cdef readonly Layout _layout
    cdef object __weakref__

    @property
    def shape(self):
        """The length of each axis. To assign it reshapes in place."""
        return shape_of(self._layout)

    @shape.setter
    def shape(self, shape):
        self._reshape_in_place(shape)

    @shape.deleter
    def shape(self):
        raise AttributeError("Cannot delete array shape")

    @property
    def strides(self):
        """The bytes from one element to the next, along each axis."""
        return tuple_of(self._layout.steps, self._layout.ndim)

    @property
    def dtype(self):
        """The type of the elements."""
        return dtypes[self._layout.code]

    @property
    def ndim(self):
        """The number of axes."""
        return self._layout.ndim

    @property
    def size(self):
        """The number of elements."""
        return self._layout.size

    @property
    def itemsize(self):
        """The bytes of one element."""
        return itemsizes[self._layout.code]

    @property
    def nbytes(self):
        """The bytes of all the elements."""
        return self._layout.nbytes

    @property
    def T(self):
        """A view with the axes reversed."""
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
        cdef bint is_equality = relation in (Py_EQ, Py_NE)
        if not (is_equality and (other is None or isinstance(other, str))):
            result = operate(comparisons[relation], self, other, None)
            if result is not NotImplemented or not is_equality:
                return result
        return self._compare_with_no_number(other, relation == Py_NE)

    def __neg__(self): return operate_on_one(NEGATIVE, self, None)
    def __pos__(self): return operate_on_one(POSITIVE, self, None)
    def __abs__(self): return operate_on_one(ABSOLUTE, self, None)
    def __invert__(self): return operate_on_one(INVERT, self, None)

    # As in the C API, either operand may be the array.
    def __add__(left, right): return operate(ADD, left, right, None)
    def __iadd__(self, other): return operate(ADD, self, other, self)
    def __sub__(left, right): return operate(SUBTRACT, left, right, None)
    def __isub__(self, other): return operate(SUBTRACT, self, other, self)
    def __mul__(left, right): return operate(MULTIPLY, left, right, None)
    def __imul__(self, other): return operate(MULTIPLY, self, other, self)
    def __truediv__(left, right): return operate(DIVIDE, left, right, None)
    def __itruediv__(self, other): return operate(DIVIDE, self, other, self)
    def __floordiv__(left, right): return operate(FLOOR_DIVIDE, left, right, None)
    def __ifloordiv__(self, other): return operate(FLOOR_DIVIDE, self, other, self)
    def __mod__(left, right): return operate(REMAINDER, left, right, None)
    def __imod__(self, other): return operate(REMAINDER, self, other, self)
    def __and__(left, right): return operate(BITWISE_AND, left, right, None)
    def __iand__(self, other): return operate(BITWISE_AND, self, other, self)
    def __or__(left, right): return operate(BITWISE_OR, left, right, None)
    def __ior__(self, other): return operate(BITWISE_OR, self, other, self)
    def __xor__(left, right): return operate(BITWISE_XOR, left, right, None)
    def __ixor__(self, other): return operate(BITWISE_XOR, self, other, self)
    def __lshift__(left, right): return operate(LEFT_SHIFT, left, right, None)
    def __ilshift__(self, other): return operate(LEFT_SHIFT, self, other, self)
    def __rshift__(left, right): return operate(RIGHT_SHIFT, left, right, None)
    def __irshift__(self, other): return operate(RIGHT_SHIFT, self, other, self)
    def __matmul__(left, right): return multiply_matrices(left, right)
    def __imatmul__(self, other): return operate(MATMUL, self, other, self)
    def __ipow__(self, other): return raise_to(self, other, self)

    def __pow__(left, right, modulus):
        if modulus is not None:
            return NotImplemented
        if isinstance(left, Array):
            return raise_to(left, right, None)
        return operate(POWER, left, right, None)


cpdef only_element(Array array):
    """Return a 0-d array as a Python number."""
    if array._layout.ndim:
        raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
    return number_in(array)


cdef extern from "Python.h":
    cdef struct wrapperbase
    ctypedef struct PyWrapperDescrObject:
        wrapperbase* d_base
        void* d_wrapped
    object PyDescr_NewWrapper(PyTypeObject* kind, wrapperbase* base, void* function)
    void PyType_Modified(PyTypeObject* kind)


cdef use_slots_directly():
    """Cython puts a method in the place of each binary operator's slot wrapper. That has no
    signature, and a subclass would look it up by name in every operation."""
    cdef PyTypeObject* kind = <PyTypeObject*>Array
    members = <dict>kind.tp_dict
    for name in "add sub mul truediv floordiv mod pow and or xor lshift rshift matmul".split():
        model, reflected = vars(np.ndarray)[f"__{name}__"], members[f"__r{name}__"]
        if type(model) is type(reflected) is WrapperDescriptorType:
            base = (<PyWrapperDescrObject*>model).d_base
            slot = (<PyWrapperDescrObject*>reflected).d_wrapped
            members[f"__{name}__"] = PyDescr_NewWrapper(kind, base, slot)
    PyType_Modified(kind)


use_slots_directly()
