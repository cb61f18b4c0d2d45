# Makes and frees arrays and storages. Python's general way costs more than a scalar operation does.

cdef extern from "Python.h":
    ctypedef void (*Destructor "destructor")(PyObject*) noexcept
    ctypedef struct TypeSlots "PyTypeObject":
        Destructor tp_dealloc
        void (*tp_free)(void*) noexcept
        Py_ssize_t tp_weaklistoffset
    PyObject* PyObject_Init(PyObject* value, PyTypeObject* kind)
    void PyObject_GC_Track(void* value)
    void PyObject_GC_UnTrack(void* value)
    void PyObject_ClearWeakRefs(PyObject* value)
    void set_reference_count "Py_SET_REFCNT"(PyObject* value, Py_ssize_t count)

cdef enum:
    MOST_SPARES = 64

cdef struct Spares:
    int count
    PyObject* items[MOST_SPARES]

# A spare array is dead, so that `gc.get_objects()` cannot show it. A spare storage is merely empty.
cdef Spares spare_arrays, spare_storages
cdef Destructor destroy_storage = (<TypeSlots*>Storage).tp_dealloc
cdef tuple no_arguments = ()


cdef inline bint keeps(Spares* spares, PyObject* item) noexcept:
    if spares.count == MOST_SPARES:
        return False
    spares.items[spares.count] = item
    spares.count += 1
    return True


cdef inline PyObject* take_spare(Spares* spares) noexcept:
    spares.count -= 1
    return spares.items[spares.count]


cdef inline void clear_weak_references(PyObject* value) noexcept:
    if (<PyObject**>(<char*>value + (<TypeSlots*>value.ob_type).tp_weaklistoffset))[0]:
        PyObject_GC_UnTrack(value)  # a callback may start a collection
        PyObject_ClearWeakRefs(value)
        PyObject_GC_Track(value)


cdef inline Storage new_storage(Engine backend, Layout layout, Memory memory):
    cdef Storage storage
    if spare_storages.count:
        storage = <Storage>take_spare(&spare_storages)
        Py_DECREF(storage)
    else:
        storage = Storage.__new__(Storage)
    storage.weight, storage.consumed, storage.exposed = INPUT_WEIGHT, False, False
    storage.backend, storage.layout, storage.memory = backend, layout, memory
    return storage


cdef void free_storage(PyObject* dead) noexcept:
    clear_weak_references(dead)
    set_reference_count(dead, 1)
    empty_out(<Storage>dead)
    if not keeps(&spare_storages, dead):
        set_reference_count(dead, reference_count(dead) - 1)
        if not reference_count(dead):  # or a finalizer has asked the collector for every object
            destroy_storage(dead)


cdef inline void empty_out(Storage storage) noexcept:
    unlist(storage)
    drop_pages(storage)
    drop_edges(storage)
    storage.op = storage.memory = storage.notes = storage.watcher = storage.backend = None


cdef inline Array view_of(Storage storage, Py_ssize_t offset, Layout layout):
    if not spare_arrays.count:
        return view_as(upcalls.array_type, storage, offset, layout)
    cdef PyObject* spare = take_spare(&spare_arrays)
    cdef Array array = <Array>PyObject_Init(spare, <PyTypeObject*>upcalls.array_type)
    Py_DECREF(array)
    point(array, storage, offset, layout)
    PyObject_GC_Track(spare)
    return array


cdef Array view_as(type kind, Storage storage, Py_ssize_t offset, Layout layout):
    cdef Array array = <Array>(<PyTypeObject*>Array).tp_new(kind, <PyObject*>no_arguments, NULL)
    point(array, storage, offset, layout)
    return array


cdef inline void point(Array array, Storage storage, Py_ssize_t offset, Layout layout) noexcept:
    storage.views += 1
    array._storage, array._offset, array._layout = storage, offset, layout


cdef void free_array(PyObject* dead) noexcept:
    """A subclass's own `__del__`, slots and dictionary have been dealt with by now."""
    cdef PyTypeObject* kind = dead.ob_type
    clear_weak_references(dead)
    PyObject_GC_UnTrack(dead)
    set_reference_count(dead, 1)  # or Cython's own counting would free it again
    let_go(<Array>dead)
    (<Array>dead)._storage = (<Array>dead)._layout = None
    if kind != <PyTypeObject*>upcalls.array_type or not keeps(&spare_arrays, dead):
        Py_XDECREF(<PyObject*>None)  # for each of the two fields
        Py_XDECREF(<PyObject*>None)
        (<TypeSlots*>kind).tp_free(dead)
    Py_XDECREF(<PyObject*>kind)


cdef void take_over_freeing(type array_type) noexcept:
    (<TypeSlots*>array_type).tp_dealloc = free_array
    (<TypeSlots*>Storage).tp_dealloc = free_storage
