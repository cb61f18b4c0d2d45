// The atomic operations that CUDA lacks. As templates, they give way to any that the user defines.
#ifndef XP_ATOMICS
#define XP_ATOMICS
#include "cupy/float16.cuh"

// Replaces a value by `change` of it, and returns what it was. A 16-bit float is half of a word.
template <class T, class Change> T xp_change_atomically(T* place, Change change) {
  typedef XP_OWN Wrapping<T> Word;
  const int offset = (size_t)place % sizeof(Word);
  Word* const word = (Word*)((char*)place - offset);
  for (Word seen = *(volatile Word*)word;;) {
    T old;
    Word wanted = seen >> 8 * offset;
    memcpy(&old, &wanted, sizeof old);
    const T changed = change(old);
    memcpy(&wanted, &changed, sizeof changed);
    wanted = wanted << 8 * offset | (seen & ((Word(1) << 8 * offset) - 1));
    const Word found = atomicCAS(word, seen, wanted);
    if (found == seen) return old;
    seen = found;
  }
}

template <class = void> long long atomicAdd(long long* place, long long x) {
  return ::atomicAdd((unsigned long long*)place, (unsigned long long)x);
}
template <class = void> long atomicAdd(long* place, long x) {
  return ::atomicAdd((unsigned long long*)place, (unsigned long long)x);
}
template <bool B> xp_half<B> atomicAdd(xp_half<B>* place, typename xp_half<B>::Self x) {
  return xp_change_atomically(place, [=](xp_half<B> old) { return xp_half<B>(old + x); });
}

// A NaN on either side wins, as in `maximum`.
#define XP_EXTREME(T, function, symbol)                                                          \
  template <class = void> T function(T* place, T x) {                                            \
    return xp_change_atomically(place, [=](T old) { return x symbol old || x != x ? x : old; }); \
  }
XP_EXTREME(float16, atomicMax, >)
XP_EXTREME(float16, atomicMin, <)
XP_EXTREME(xp_half<true>, atomicMax, >)
XP_EXTREME(xp_half<true>, atomicMin, <)
XP_EXTREME(float, atomicMax, >)
XP_EXTREME(float, atomicMin, <)
XP_EXTREME(double, atomicMax, >)
XP_EXTREME(double, atomicMin, <)
#endif
