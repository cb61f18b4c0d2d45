# Blocks of memory, their count and their reuse; and the base of the backends.

cdef enum:
    BY_COST, INTERPRETED, COMPILED

cdef tuple tier_names = ("auto", "interpreted", "compiled")


@cython.final
cdef class Settings:
    cdef public int max_weight  # of an expression
    cdef public bint tape  # whether the tape and the host's copies are used
    cdef public Py_ssize_t smallest_moved  # from here, a pass outlasts the launches that copy gaps
    cdef public Py_ssize_t sweep_interval
    cdef public object views_elements  # None, or says by a caller's globals if `a[0]` is a view
    cdef int tier_number

    @property
    def tier(self):
        """What runs the expressions that the tape does not."""
        return tier_names[self.tier_number]

    @tier.setter
    def tier(self, name):
        if name not in tier_names:
            raise ValueError(f"XP_CUDA_TIER must be one of {tier_names}, not {name!r}")
        self.tier_number = tier_names.index(name)


cdef Settings settings = Settings()
settings.max_weight = 0 if os.environ.get("XP_CUDA_FUSION") == "0" else 80
settings.tape = os.environ.get("XP_CUDA_TAPE") != "0"
settings.smallest_moved = 40 << 20
settings.sweep_interval = 256 << 20
settings.tier = os.environ.get("XP_CUDA_TIER") or "auto"
SETTINGS = settings

cdef enum:
    SPARE_OVERHEAD = 4 << 10  # charged to each spare block, which also bounds their number


cdef class Pool:
    """Counts a device's memory and recycles small blocks. A subclass has `fresh` and `release`."""

    cdef readonly Scheduler scheduler
    cdef public Py_ssize_t bytes_in_use, capacity, spare_room, largest_spare
    cdef public object allocator
    cdef public int era  # it grows when the kind of memory changes: older blocks are not recycled

    OVERHEAD_OF_A_SPARE = SPARE_OVERHEAD

    def __init__(self, Scheduler scheduler not None, Py_ssize_t capacity):
        self.scheduler, self.capacity = scheduler, capacity

    def allocate(self, Py_ssize_t nbytes, Layout layout=None):
        """`layout` is for the error message, should there be no room."""
        return new_memory(self, nbytes, layout)

    def adopt(self, size_t ptr, owner):
        """Wrap memory that stays valid for as long as `owner` lives."""
        cdef Memory memory = new_memory(self, 0, None)
        memory.ptr, memory.owner = ptr, owner
        return memory


@cython.final
@cython.no_gc_clear
@cython.freelist(32)
cdef class Memory:
    """A block, with the queue that last wrote it and those that have read it since."""

    cdef Pool pool
    cdef public size_t ptr
    cdef public Py_ssize_t nbytes
    cdef Py_ssize_t block_bytes  # no fewer
    cdef int era
    cdef readonly object owner
    cdef public Queue writer
    cdef public tuple readers
    cdef public bint shared  # another library may have work in flight on it
    cdef public bint fixed  # a graph has recorded the address
    cdef public bint unfilled  # it was allocated in a capture, and nothing has written it yet
    cdef public object extent  # set once it is shared
    cdef public Py_ssize_t replays  # how often graphs have rewritten it

    def __dealloc__(self):
        if self.pool is not None:
            self.pool.bytes_in_use -= self.nbytes
            if self.writer is not None and (self.nbytes or self.shared):
                give_back(self)


cdef extern from *:
    """
    #if PY_VERSION_HEX < 0x030D0000
    #define Py_IsFinalizing _Py_IsFinalizing
    #endif
    """
    bint is_finalizing "Py_IsFinalizing"()


cdef int give_back(Memory memory) except -1:
    cdef Pool pool = memory.pool
    cdef Py_ssize_t size = memory.block_bytes
    if is_finalizing() or memory.writer.spares is None:
        return 0  # the pool may have been taken apart already
    if memory.shared or memory.readers or memory.owner is not None or not (
        0 < size <= pool.largest_spare and pool.spare_room > 0 and memory.era == pool.era
    ):
        try:
            exported = memory.nbytes if memory.shared else 0
            pool.release(memory.ptr, memory.writer, memory.readers, memory.owner, exported)
        except KeyboardInterrupt:
            PyErr_SetInterrupt()  # nothing can be raised from here, so it comes again
        return 0
    key = size
    cdef list spares = memory.writer.spares.get(key)
    if spares is None:
        spares = memory.writer.spares.setdefault(key, [])
    spares.append(memory.ptr)
    pool.spare_room -= size + SPARE_OVERHEAD
    return 0


cdef inline Py_ssize_t block_for(Pool pool, Py_ssize_t nbytes) noexcept nogil:
    """Round a small size up, so that a loop whose shapes keep changing finds spares."""
    cdef Py_ssize_t size = 16
    if not (0 < nbytes <= 16 * LARGEST_ON_TAPE and settings.tape and pool.largest_spare):
        return nbytes
    while size < nbytes:
        size *= 2
    return size


cdef Memory new_memory(Pool pool, Py_ssize_t nbytes, Layout layout):
    cdef Memory memory = Memory.__new__(Memory)
    cdef Queue queue = current_queue(pool.scheduler)
    cdef Py_ssize_t size = block_for(pool, nbytes)
    cdef list spares = None if queue is None else queue.spares.get(size)
    if spares and nbytes <= pool.capacity - pool.bytes_in_use and pool.allocator is None:
        memory.ptr = spares.pop()
        pool.spare_room += size + SPARE_OVERHEAD
    elif nbytes:
        memory.ptr, memory.owner = pool.fresh(nbytes, size, layout)
    pool.bytes_in_use += nbytes
    memory.pool, memory.nbytes, memory.block_bytes = pool, nbytes, size
    memory.writer, memory.readers, memory.era = queue, (), pool.era
    if pool.scheduler.capture is not None and nbytes:
        pool.scheduler.capture.note_new(memory)
    return memory


cdef class Engine:
    """The part of a backend that the engine keeps."""

    cdef Pool pool
    cdef Scheduler scheduler
    cdef Context context
    cdef public dict plans  # by an expression's key; None for a device that takes it as it is
    cdef public dict accounts, programs  # see tiers.pxi
    cdef public object interpreter  # its Launch, once it is loaded
    cdef public Py_ssize_t filling_blocks
    cdef list inboxes  # idle ones; see reading.pxi
    cdef readonly Py_ssize_t fetches  # each is a wait for the device
    cdef public Py_ssize_t sweep_above  # see `release_inputs`

    def __init__(self, Pool pool not None):
        self.pool, self.scheduler, self.context = pool, pool.scheduler, pool.scheduler.context
        self.inboxes, self.accounts, self.programs = [], {}, {}
        self.plans = {} if self.context.launch_kernel else None

    def allocate(self, Py_ssize_t nbytes, Layout layout=None):
        return new_memory(self.pool, nbytes, layout)

    def adopt(self, ptr, owner):
        return self.pool.adopt(ptr, owner)

    @property
    def bytes_in_use(self):
        return self.pool.bytes_in_use

    @property
    def capacity(self):
        return self.pool.capacity

    @property
    def capturing(self):
        return self.scheduler.capturing

    @property
    def inherited(self):
        return self.context.inherited

    @property
    def observer(self):
        return self.context.observer

    @observer.setter
    def observer(self, observer):
        self.context.observer = observer


cdef inline Py_ssize_t room_left(Engine backend) noexcept nogil:
    return backend.pool.capacity - backend.pool.bytes_in_use


cdef inline bint takes_shortcuts(Engine backend) noexcept nogil:
    """Tell whether the tape and the host's copies may be used now."""
    return settings.tape and not is_watched(backend.scheduler)


cdef inline bint is_in_order(Memory memory, Queue queue) noexcept nogil:
    """Tell whether any access on a queue can go ahead with nothing to wait for or to note."""
    return (memory.writer is queue or not memory.ptr) and not (
        memory.readers or memory.shared or memory.unfilled
    )
