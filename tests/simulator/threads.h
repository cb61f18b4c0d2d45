// Runs a CUDA kernel on the host. Each thread of a block is a fiber, and yields at a barrier or a
// shuffle. Blocks run one after another, last first, to expose any reliance on their order.
#include <math.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __global__
#define __device__
#define __grid_constant__
#define __shared__ static
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)

// The linker makes one of each visible inline variable for the whole process, so all kernels share the
// fibers. A kernel's own are hidden: a template's shared memory has another size in another kernel.
#pragma GCC visibility push(default)
struct alignas(8) float2 { float x, y; };
struct alignas(16) double2 { double x, y; };
struct GridPosition { unsigned x, y; };
inline GridPosition threadIdx, blockIdx, blockDim;

namespace fibers {
constexpr unsigned COUNT = 1024, STACK = 1 << 15;
static unsigned count;  // of the threads in a block
inline unsigned created;
inline jmp_buf scheduler, contexts[COUNT];
static unsigned barriers[COUNT], shuffles[COUNT], arrived_in_all;
static unsigned long long mailbox[2][COUNT];
inline bool finished[COUNT];
inline void (*body)();

static void yield() { if (!_setjmp(contexts[threadIdx.x])) _longjmp(scheduler, 1); }

static void loop() {
  for (;;) {
    yield();
    body();
    finished[threadIdx.x] = true;
  }
}

static void create() {
  for (threadIdx.x = created; created < count; threadIdx.x = ++created) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {malloc(STACK), 0, STACK};
    makecontext(&context, loop, 0);
    if (!_setjmp(scheduler)) setcontext(&context);
  }
}

static void run_block() {
  memset(finished, 0, sizeof finished);
  memset(barriers, 0, sizeof barriers);
  memset(shuffles, 0, sizeof shuffles);
  arrived_in_all = 0;
  while (memchr(finished, 0, count)) {
    for (threadIdx.x = 0; threadIdx.x < count; ++threadIdx.x) {
      if (!finished[threadIdx.x] && !_setjmp(scheduler)) _longjmp(contexts[threadIdx.x], 1);
    }
  }
}

static void run_grid(unsigned blocks, unsigned splits, unsigned threads, void (*kernel)()) {
  count = blockDim.x = threads;
  create();
  body = kernel;
  for (blockIdx.y = splits; blockIdx.y--;) for (blockIdx.x = blocks; blockIdx.x--;) run_block();
}

// A thread that has returned while others wait for it is a bug in the kernel.
static void meet(unsigned* arrivals, unsigned first, unsigned end) {
  const unsigned mine = ++arrivals[threadIdx.x];
  for (unsigned other = first; other < end; ++other) {
    while (arrivals[other] < mine) finished[other] ? abort() : yield();
  }
}

static const unsigned long long* exchange(unsigned long long value) {
  unsigned long long* box = mailbox[shuffles[threadIdx.x] & 1];
  box[threadIdx.x] = value;
  meet(shuffles, threadIdx.x & ~31u, (threadIdx.x | 31) + 1);
  return box;
}

template <class T> static T shuffle(T value, unsigned source) {
  unsigned long long bits = 0;
  memcpy(&bits, &value, sizeof value);
  memcpy(&value, exchange(bits) + source, sizeof value);
  return value;
}
}  // namespace fibers
#pragma GCC visibility pop

static void __syncthreads() {
  using namespace fibers;
  const unsigned wanted = ++barriers[threadIdx.x] * count;
  for (++arrived_in_all; arrived_in_all < wanted; yield()) {
    for (bool* done = finished; (done = (bool*)memchr(done, 1, finished + count - done)); ++done) {
      if (barriers[done - finished] < barriers[threadIdx.x]) abort();
    }
  }
}
static bool __syncthreads_or(bool vote) {
  static bool votes[fibers::COUNT];
  votes[threadIdx.x] = vote;
  __syncthreads();
  const bool any = memchr(votes, 1, sizeof votes);
  __syncthreads();
  return any;
}
static void __threadfence() {}
static void __threadfence_system() {}
static void __syncwarp() { fibers::exchange(0); }
static int __ffs(int x) { return __builtin_ffs(x); }
static int __popc(unsigned x) { return __builtin_popcount(x); }
static unsigned __ballot_sync(unsigned, bool vote) {
  const unsigned long long* votes = fibers::exchange(vote) + (threadIdx.x & ~31u);
  unsigned mask = 0;
  for (int lane = 0; lane < 32; ++lane) mask |= votes[lane] << lane;
  return mask;
}
template <class T> static T __shfl_xor_sync(unsigned, T v, int mask) { return fibers::shuffle(v, threadIdx.x ^ mask); }
template <class T> static T __shfl_sync(unsigned, T v, unsigned lane, unsigned width) {
  return fibers::shuffle(v, (threadIdx.x & -width) + lane);
}
template <class T> static T __shfl_up_sync(unsigned, T v, unsigned by, unsigned width) {
  return fibers::shuffle(v, threadIdx.x % width < by ? threadIdx.x : threadIdx.x - by);
}
static unsigned atomicInc(unsigned* p, unsigned last) { unsigned old = *p; *p = old >= last ? 0 : old + 1; return old; }
#define FOR_INTEGER(T)                                                            \
  static T atomicMax(T* p, T v) { T old = *p; if (v > old) *p = v; return old; }  \
  static T atomicMin(T* p, T v) { T old = *p; if (v < old) *p = v; return old; }
FOR_INTEGER(int) FOR_INTEGER(unsigned) FOR_INTEGER(long long) FOR_INTEGER(unsigned long long)
#define ADDITION(T) static T atomicAdd(T* p, T v) { T old = *p; *p += v; return old; }
ADDITION(int) ADDITION(unsigned) ADDITION(unsigned long long) ADDITION(float) ADDITION(double)
#define EXTREMES(T)                                              \
  static T max(T a, T b) { return a > b || b != b ? a : b; }     \
  static T min(T a, T b) { return a < b || b != b ? a : b; }
EXTREMES(int) EXTREMES(unsigned) EXTREMES(long) EXTREMES(unsigned long) EXTREMES(long long)
EXTREMES(unsigned long long) EXTREMES(float) EXTREMES(double)
template <class T> static void atomicAnd(T* p, T v) { *p &= v; }
template <class T> static void atomicOr(T* p, T v) { *p |= v; }
template <class T> static void atomicXor(T* p, T v) { *p ^= v; }
template <class T> static T atomicCAS(T* p, T expected, T v) { T old = *p; if (old == expected) *p = v; return old; }
template <class T> static T __ldg(const T* p) { return *p; }
static unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
  const unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (choices >> 4 * i & 7) & 255) << 8 * i;
  return result;
}
static unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
static unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
static double rsqrt(double x) { return 1 / sqrt(x); }
static int __clz(int x) { return __builtin_clz(x); }
static float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
static unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
static double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

// CUDA's functions that glibc lacks, by way of long double.
namespace extended {
static long double erfcx(long double x) {
  if (!(x > 50)) return expl(x * x) * erfcl(x);
  long double fraction = x;
  for (int k = 12; k; --k) fraction = x + k / 2.0L / fraction;
  return M_2_SQRTPIl / 2 / fraction;
}

// Solves erf(x) = y, where rest = 1 - y, by Newton's method. In the tails, on log erfc(x).
static long double erfinv(long double y, long double rest) {
  if (y < 0) return -erfinv(-y, 2 - rest);
  if (!(rest > 0)) return rest == 0 ? INFINITY : NAN;
  long double x = y < 0.5 ? y : sqrtl(-logl(rest));
  for (int k = 0; k < 12; ++k) {
    x += (y < 0.5 ? (y - erfl(x)) * expl(x * x) : logl(erfcl(x) / rest) * erfcx(x)) / M_2_SQRTPIl;
  }
  return x;
}
}  // namespace extended

static double erfcx(double x) { return extended::erfcx(x); }
static double erfinv(double y) { return extended::erfinv(y, 1.0L - y); }
static double erfcinv(double y) { return extended::erfinv(1.0L - y, y); }
static double normcdf(double x) { return erfcl(-x * M_SQRT1_2l) / 2; }
static double normcdfinv(double p) { return -M_SQRT2l * extended::erfinv(1 - 2.0L * p, 2.0L * p); }

// The driver copies an argument from any address.
template <class T> static T unaligned(const void* address) {
  T value;
  memcpy(&value, address, sizeof value);
  return value;
}

template <class... A> static void call(void (*kernel)(A...), void** arguments) {
  if constexpr (sizeof...(A) == 1) kernel(unaligned<A>(arguments[0])...);
  else [&]<class X, class Y>(void (*f)(X, Y)) { f(*(X*)arguments[0], *(Y*)arguments[1]); }(kernel);
}

#define ENTRY(kernel)                                                                 \
  extern "C" __attribute__((visibility("default")))                                   \
  void run_##kernel(unsigned blocks, unsigned splits, unsigned threads, void** arguments) { \
    static void** current;                                                            \
    current = arguments;                                                              \
    fibers::run_grid(blocks, splits, threads, [] { call(kernel, current); });                  \
  }
