// bfloat16, which is computed with as a float. No other header gives a raw kernel this name.
#ifndef XP_BFLOAT16
#define XP_BFLOAT16
#include "cupy/float16.cuh"
typedef xp_half<true> bfloat16;
#endif
