// Our own arithmetic, for the headers in cupy/ to call as XP_OWN name. A raw kernel gets it in a
// namespace. In any other kernel it is there already.
#ifndef XP_OWN
#define XP_OWN xp_own::
namespace xp_own {
#include "types.cuh"
#include "real.cuh"
#include "complex.cuh"
}
#undef INLINE
#undef UNROLL
#endif

// Short names that the user may want.
#undef ARITHMETIC
#undef BINARY
#undef COMPARISON
#undef COMPLEX
#undef GENERIC
#undef INF
#undef LOGARITHM
#undef NOT_A_NUMBER
#undef ON_DEMAND
#undef OUT_OF_LINE
#undef PREDICATE
#undef UNARY
