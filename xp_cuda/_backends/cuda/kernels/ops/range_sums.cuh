// The sum of table[begin:end], from left to right. The caller keeps the ranges short.
template <class T> INLINE T op_range_sum(T* table, i64 begin, i64 end) {
  T total = 0;
  for (i64 i = begin; i < end; ++i) total += table[i];
  return total;
}
