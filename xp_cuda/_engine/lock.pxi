# The one lock. While nobody waits for it, the GIL makes taking it a pair of assignments.

cdef extern from "pythread.h":
    ctypedef void* PyThread_type_lock
    PyThread_type_lock PyThread_allocate_lock()
    int PyThread_acquire_lock_timed(
        PyThread_type_lock, long long microseconds, int interruptible
    ) nogil
    void PyThread_release_lock(PyThread_type_lock)
    unsigned long PyThread_get_thread_ident()

cdef enum:
    NAP_MICROSECONDS = 2000


@cython.final
cdef class Lock:
    """A re-entrant lock."""

    cdef unsigned long owner
    cdef unsigned long next_in_line  # a thread that has been overtaken, and will not be again
    cdef int depth, waiters
    cdef PyThread_type_lock bell  # released to wake a waiter
    cdef bint rung

    def __cinit__(self):
        self.bell, self.rung = PyThread_allocate_lock(), True

    cdef inline int enter(self) except -1:
        cdef unsigned long me = PyThread_get_thread_ident()
        if self.owner != me if self.depth else self.next_in_line != 0:
            self.wait(me, -1, True)
        self.owner = me
        self.depth += 1
        return 0

    cdef inline void leave(self) noexcept:
        self.depth -= 1
        if self.waiters and not (self.depth or self.rung):
            self.rung = True
            PyThread_release_lock(self.bell)

    cdef bint wait(self, unsigned long me, double timeout, bint interruptible) except -1:
        """Wait until the lock may be taken, or for `timeout` seconds if that is not negative."""
        cdef int woken, naps = 0
        cdef double start = monotonic()
        self.waiters += 1
        try:
            while self.depth or self.next_in_line not in (0, me):
                if 0 <= timeout <= monotonic() - start:
                    return False
                if naps and not self.next_in_line:
                    self.next_in_line = me
                with nogil:
                    woken = PyThread_acquire_lock_timed(self.bell, NAP_MICROSECONDS, 0)
                self.rung &= not woken
                naps += 1
                if interruptible and self.depth:
                    PyErr_CheckSignals()
            return True
        finally:
            self.waiters -= 1
            if self.next_in_line == me:
                self.next_in_line = 0

    def acquire(self, double timeout=-1):
        cdef unsigned long me = PyThread_get_thread_ident()
        if not (self.is_held() or self.wait(me, timeout, True)):
            return False
        self.owner = me
        self.depth += 1
        return True

    def release(self):
        if not self.is_held():
            raise RuntimeError("cannot release un-acquired lock")
        self.leave()

    def __enter__(self):
        self.enter()

    def __exit__(self, kind, error, traceback):
        self.release()

    cpdef bint is_held(self) noexcept:
        """Tell whether this thread holds it."""
        return self.depth and self.owner == PyThread_get_thread_ident()

    cdef int step_aside(self) noexcept:
        """Let go of the lock however often it is held, and return how often."""
        cdef int depth = self.depth if self.is_held() else 0
        if depth:
            self.depth = 1
            self.leave()
        return depth

    cdef int step_back(self, int depth) except -1:
        cdef unsigned long me = PyThread_get_thread_ident()
        if depth:
            if self.depth or self.next_in_line:
                self.wait(me, -1, False)
            self.owner, self.depth = me, depth
        return 0

    def without(self, wait, *args):
        """Return `wait(*args)`, and let other threads work meanwhile."""
        cdef int depth = self.step_aside()
        try:
            return wait(*args)
        finally:
            self.step_back(depth)

    def _release_in_child(self):
        self.waiters = self.next_in_line = 0
        self.leave()


cdef Lock lock = Lock()
LOCK = lock

if hasattr(os, "register_at_fork"):
    # A child must not inherit the lock from a thread that it does not have.
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK._release_in_child
    )
