// Operations that address memory themselves. The caller has checked the bounds.
#include "ordering.cuh"

INLINE i64 op_wrap_index(i64 index, i64 length) { return index < 0 ? index + length : index; }

template <class T> INLINE T op_load(T* table, i64 offset) { return *(T*)((char*)table + offset); }

template <class T> INLINE bool op_store(T* table, i64 offset, T value, bool enabled) {
  if (enabled) *(T*)((char*)table + offset) = value;
  return true;
}

template <class T> INLINE bool op_store_max(T* table, i64 offset, T value) {
  atomicMax((T*)((char*)table + offset), value);
  return true;
}

template <bool RIGHT, class T> INLINE i64 bisect(const T* table, i64 length, T value) {
  i64 low = 0, high = length;
  while (low < high) {
    const i64 middle = (low + high) >> 1;
    const T probe = table[middle];
    if (RIGHT ? !precedes(value, probe, false) : precedes(probe, value, false)) low = middle + 1;
    else high = middle;
  }
  return low;
}

template <class T> INLINE i64 op_search_left(T* table, i64 n, T x) { return bisect<false>(table, n, x); }
template <class T> INLINE i64 op_search_right(T* table, i64 n, T x) { return bisect<true>(table, n, x); }
