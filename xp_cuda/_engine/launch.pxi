# Launches a kernel.

cdef enum:
    BLOCK = 256  # threads; the same in types.cuh
    MOST_ARGUMENT_WORDS = 2048


@cython.final
cdef class Launch:
    """A kernel, its grid and its constants. It takes a struct of arguments, and then those."""

    cdef readonly str name
    cdef Scheduler scheduler
    cdef object kernels  # whose `start_with_care` makes a launch that is watched, or has failed
    cdef void* function
    cdef unsigned blocks, splits, shared_bytes
    cdef public unsigned threads
    cdef bytes constants
    # For a reduction:
    cdef public bint counts  # its last input is the position of each term, which counts from zero
    cdef public object scratch  # returns the room for partial results, the tickets, and an owner

    def __init__(
        self, Scheduler scheduler not None, kernels, str name, size_t function,
        unsigned blocks, unsigned splits, bytes constants not None,
    ):
        self.scheduler, self.kernels, self.name = scheduler, kernels, name
        self.function, self.blocks, self.splits = <void*>function, blocks, splits
        self.constants, self.threads = constants, BLOCK

    def run(self, bytes arguments not None):
        run_kernel(self, arguments, len(arguments))

    def run_expression(
        self, Expression expression not None, size_t target, size_t scratch, size_t extra
    ):
        """Launch a scan or a compaction, whose accesses have been ordered."""
        cdef size_t[3] consumer = [target, scratch, extra]
        run_on_operands(self, expression, consumer, 1)

    def start(self, bytes arguments not None, stream):
        """Return the driver's status."""
        return start_kernel(self, arguments, <void*><size_t>int(stream))


cdef int start_kernel(Launch launch, const char* arguments, void* stream) noexcept:
    cdef Context context = launch.scheduler.context
    cdef void* pointers[2]
    pointers[0], pointers[1] = <void*>arguments, <void*>PyBytes_AS_STRING(launch.constants)
    cdef int status
    cdef bint switched = switch_to(context)
    with nogil:
        status = context.launch_kernel(
            launch.function, launch.blocks, launch.splits, 1, launch.threads, 1, 1,
            launch.shared_bytes, stream, pointers, NULL
        )
    if switched:
        switch_back(context)
    context.launches += not status
    return status


cdef int run_kernel(Launch launch, const char* arguments, Py_ssize_t nbytes) except -1:
    cdef Queue queue
    if not is_watched(launch.scheduler):
        queue = current_queue(launch.scheduler)
        flush_tape(queue)
        if not start_kernel(launch, arguments, queue.handle):
            launch.scheduler.context.kernel_count += 1
            return 0
    launch.kernels.start_with_care(launch, PyBytes_FromStringAndSize(arguments, nbytes))
    return 0


cdef int run_on_operands(
    Launch launch, Expression expression, const size_t* consumer, double divisor
) except -1:
    """Pack the struct Arguments that codegen.py writes, and launch."""
    cdef size_t[MOST_ARGUMENT_WORDS] words
    cdef size_t count = 0, nbytes, size, alignment
    cdef Step* step
    cdef int k
    if (expression.length + expression.write_count + 6) * 2 > MOST_ARGUMENT_WORDS:
        raise ValueError("a kernel cannot take this many arguments")
    for k in range(expression.length):
        step = &expression.program[k]
        if step.kind == INPUT:
            words[count] = (<Memory>step.memory).ptr + step.offset
            count += 1
    words[count] = 0
    count += launch.counts
    for k in range(expression.write_count):
        words[count] = (<Memory>expression.writes[k].memory).ptr + expression.writes[k].offset
        count += 1
    if consumer:
        memcpy(&words[count], consumer, 3 * sizeof(size_t))
        memcpy(&words[count + 3], &divisor, sizeof(double))
        count += 4
    nbytes = count * sizeof(size_t)
    for k in range(expression.length):
        step = &expression.program[k]
        if step.kind == CONSTANT:
            size = itemsizes[step.code]
            alignment = size // 2 if step.code >= COMPLEX64 else size
            nbytes = (nbytes + alignment - 1) & ~(alignment - 1)
            memcpy(<char*>words + nbytes, &step.value, size)
            nbytes += size
    return run_kernel(launch, <char*>words, (nbytes + 7) & ~7)
