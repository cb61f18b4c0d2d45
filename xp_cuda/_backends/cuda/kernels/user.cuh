// What the code of an ElementwiseKernel or a ReductionKernel sees. That code goes in
// `dialect::user`, where its own names hide these, and these hide the rest of ours.
#include "complex.cuh"
#define XP_OWN ::

namespace dialect {
#include "cupy/bfloat16.cuh"
#include "cupy/carray.cuh"
#include "cupy/complex.cuh"
using ::atomicAdd, ::atomicMax, ::atomicMin, ::max, ::min;

// CUDA's are ambiguous for most mixtures of types, such as `i` and an int.
template <class A, class B, class C = decltype(+A() + +B()), class = decltype(::max(C(), C()))>
C max(A a, B b) { return ::max((C)a, (C)b); }
template <class A, class B, class C = decltype(+A() + +B()), class = decltype(::min(C(), C()))>
C min(A a, B b) { return ::min((C)a, (C)b); }

template <class T> T as_stored(T x) { return x; }
template <class T> Complex<T> as_stored(complex<T> z) { return z.plain(); }
template <bool B> auto as_stored(xp_half<B> x) { return x.stored; }

struct Extent {
  ptrdiff_t count;
  ptrdiff_t size() const { return count; }
};

namespace user {
// Here, so that the user can specialise its templates.
#include "cupy/standard.cuh"
using dialect::atomicAdd, dialect::atomicMax, dialect::atomicMin;
}
}  // namespace dialect
