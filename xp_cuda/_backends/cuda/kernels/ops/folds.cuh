// One thread folds `count` elements of a table in order. Offsets and strides are in bytes.

template <class Step, class T, class Total>
INLINE Total op_fold(Step step, T* table, i64 offset, i64 stride, i64 count, Total total) {
  for (; count > 0; --count, offset += stride) total = step(total, load_one<T>((char*)table + offset));
  return total;
}

// Never in place, because a map may compute a point twice.
template <class Step, class T>
INLINE bool op_running_fold(Step step, T* out, T* table, i64 offset, i64 stride, i64 count) {
  T total = load_one<T>((char*)table + offset);
  *(T*)((char*)out + offset) = total;
  while (--count > 0) {
    offset += stride;
    *(T*)((char*)out + offset) = total = step(total, load_one<T>((char*)table + offset));
  }
  return true;
}
