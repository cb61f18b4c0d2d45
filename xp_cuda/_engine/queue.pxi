# Streams, and the batches of tape that wait to be launched on them.

ctypedef int (*LaunchKernel)(
    void* function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
    unsigned shared_bytes, void* stream, void** arguments, void** extra,
) noexcept nogil
ctypedef int (*CallOnHandle)(void* handle) noexcept nogil

cdef extern from *:
    """
    #include <stdatomic.h>
    static inline uint64_t xp_load_acquire(const uint64_t* address) {
      return atomic_load_explicit((const _Atomic uint64_t*)address, memory_order_acquire);
    }
    """
    uint64_t xp_load_acquire(const uint64_t* address) nogil

cdef enum:
    NOT_READY = 600  # CUDA_ERROR_NOT_READY
    BATCH_BYTES = 15360  # the same in tape.cuh
    BATCHES = 32
    OVERFLOW_BYTES = 1 << 19  # for temporaries that shared memory has no room for
    SPINS_PER_QUERY = 1 << 18

cdef struct TapeArguments:  # tape.cuh's Arguments
    char* batch
    uint64_t* finished
    uint64_t number
    uint32_t step_bytes, constant_bytes, is_awaited


cdef class Context:
    """What all the work on one device shares. A GPU's gives it the driver, as a few addresses.

    `with context:` makes it the thread's CUDA context, and then gives the caller's back.
    """

    cdef LaunchKernel launch_kernel
    cdef CallOnHandle query_stream, get_current, set_current, push_current, pop_current
    cdef void* handle
    cdef bint is_implied  # CUDA's runtime would give it to a thread that has none, so it may stay
    cdef void* tape_kernels[DTYPE_COUNT]
    cdef uint32_t editions  # a bit for each of those that has been loaded
    cdef public object observer
    cdef public bint debug
    cdef public bint inherited  # by a forked process, which cannot use it
    cdef public Py_ssize_t kernel_count, tape_count, interpreted_count
    cdef public Py_ssize_t interpreter_bytes  # the most shared memory that it may take
    cdef public int looks_left  # on disk, for the kernels of programs that have yet to earn them
    # Grows as a map is launched, with no step between that can be interrupted.
    cdef public Py_ssize_t launches

    def connect(
        self, size_t handle, bint is_implied, size_t launch_kernel, size_t query_stream,
        size_t get_current, size_t set_current, size_t push_current, size_t pop_current,
    ):
        self.handle, self.is_implied = <void*>handle, is_implied
        self.launch_kernel = <LaunchKernel>launch_kernel
        self.query_stream = <CallOnHandle>query_stream
        self.get_current, self.set_current = <CallOnHandle>get_current, <CallOnHandle>set_current
        self.push_current, self.pop_current = <CallOnHandle>push_current, <CallOnHandle>pop_current

    def __enter__(self):
        cdef int status
        if not switch_to(self):
            status = self.push_current(self.handle)
            if status:
                self.fail(status)

    def __exit__(self, kind, error, traceback):
        switch_back(self)

    def add_edition(self, int edition, size_t function):
        self.tape_kernels[edition] = <void*>function
        self.editions |= 1 << edition


cdef inline bint switch_to(Context context) noexcept nogil:
    """Make it the thread's context, and tell whether `switch_back` must follow."""
    cdef void* current = NULL
    context.get_current(&current)
    if current == context.handle:
        return False
    if current == NULL and context.is_implied:
        context.set_current(context.handle)
        return False
    return not context.push_current(context.handle)


cdef inline void switch_back(Context context) noexcept nogil:
    cdef void* popped
    context.pop_current(&popped)


cdef inline int lowest_bit(uint32_t bits) noexcept nogil:
    cdef int place = 0
    while not bits >> place & 1:
        place += 1
    return place


cdef class Queue:
    """The owner of a stream. All that is given the stream, ours or another library's, asks `lend`.

    The tape is a ring of batches in pinned memory, followed by the number of the last to finish.
    The GIL guards it: nothing here lets go of that, but to wait.
    """

    cdef readonly Context context
    cdef readonly dict spares  # the addresses of freed blocks, by size
    cdef object stream
    cdef void* handle
    cdef char* ring
    cdef uint64_t* finished
    cdef size_t overflow
    cdef uint64_t launched  # batches
    # The batch that is being written:
    cdef uint32_t step_bytes, constant_bytes, editions
    cdef bint is_awaited
    cdef bint is_wide  # more than one warp has worked since the block last met

    TAPE_BYTES = BATCHES * BATCH_BYTES + sizeof(uint64_t)
    TAPE_OVERFLOW_BYTES = OVERFLOW_BYTES

    def __init__(self, Context context not None, stream):
        self.context, self.spares = context, {}
        self.use_stream(stream)

    def use_stream(self, stream):
        flush_tape(self)
        self.stream, self.handle = stream, <void*><size_t>int(stream)

    def open_tape(self, size_t ring, size_t overflow):
        """Give it pinned memory and device memory, which must last as long as it does."""
        self.ring, self.overflow = <char*>ring, overflow
        self.finished = <uint64_t*>(self.ring + BATCHES * BATCH_BYTES)
        self.finished[0] = self.launched

    def lend(self):
        """Return the stream, with all of the queue's work on it. Ask again for each use."""
        flush_tape(self)
        return self.stream

    @property
    def stream_for_allocation(self):
        """The stream as it is, for what may as well come before the work on the tape."""
        return self.stream


cdef inline char* open_batch(Queue queue) noexcept nogil:
    return queue.ring + queue.launched % BATCHES * BATCH_BYTES


cdef inline int flush_tape(Queue queue) except -1:
    return launch_batch(queue) if queue.step_bytes else 0


cdef int launch_batch(Queue queue) except -1:
    cdef Context context = queue.context
    cdef TapeArguments arguments = TapeArguments(
        open_batch(queue), queue.finished, queue.launched + 1,
        queue.step_bytes, queue.constant_bytes, queue.is_awaited,
    )
    cdef void* pointer = &arguments
    cdef void* kernel = context.tape_kernels[lowest_bit(queue.editions)]
    queue.step_bytes = queue.constant_bytes = queue.is_awaited = queue.is_wide = 0
    if context.inherited:
        return 0
    cdef bint switched = switch_to(context)
    cdef int status = context.launch_kernel(
        kernel, 1, 1, 1, TAPE_THREADS, 1, 1, 0, queue.handle, &pointer, NULL
    )
    if switched:
        switch_back(context)
    if status:
        context.fail(status)
    queue.launched += 1
    context.kernel_count += 1
    context.tape_count += 1
    return 0


cdef int await_batch(Queue queue, uint64_t number) except -1:
    """Wait for a batch that has been launched. A crash or a signal ends the wait."""
    cdef Context context = queue.context
    cdef const uint64_t* finished = queue.finished
    cdef int spin, status
    while xp_load_acquire(finished) < number:
        with nogil:
            for spin in range(SPINS_PER_QUERY):
                if xp_load_acquire(finished) >= number:
                    break
        if xp_load_acquire(finished) < number:
            with context:
                status = context.query_stream(queue.handle)
            if status not in (0, NOT_READY):
                context.fail(status)
            PyErr_CheckSignals()
    return 0


cdef inline int await_room(Queue queue) except -1:
    """Wait until the GPU has finished with what the open batch held last time round."""
    while not queue.step_bytes and xp_load_acquire(queue.finished) + BATCHES <= queue.launched:
        await_batch(queue, queue.launched + 1 - BATCHES // 2)
    return 0


cdef class Scheduler:
    """Which queue work goes to. The cpu device has none."""

    cdef readonly Context context
    cdef public Queue default_queue
    cdef public object thread  # whose `queue` is the current one
    cdef public object capture  # one thread at a time captures, holding the lock throughout
    cdef public bint ordering  # until there is a second queue or a graph, `order` has nothing to do

    def __init__(self, Context context not None):
        self.context = context

    @property
    def capturing(self):
        return self.capture is not None and self.capture.thread == PyThread_get_thread_ident()


cdef inline Queue current_queue(Scheduler scheduler):
    if scheduler.ordering:
        return scheduler.thread.queue
    return scheduler.default_queue


cdef inline bint is_watched(Scheduler scheduler) noexcept nogil:
    """Tell whether each launch and transfer must be seen by the backend."""
    return (
        scheduler.capture is not None or scheduler.context.observer is not None
        or scheduler.context.debug or scheduler.context.inherited
    )
