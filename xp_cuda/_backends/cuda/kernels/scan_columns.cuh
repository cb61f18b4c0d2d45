// A thread's part in a scan down columns, in scan.cuh: it takes the terms of a segment in order. `levels`
// counts the offsets that may differ from the identity: that within its band, and that of the band.
#include "paired.cuh"

template <class R> struct Column {
  State total = Reducer::identity();

  template <class X> INLINE void take(X x) { total = Reducer::merge(total, Reducer::lift(x)); }

  INLINE State after(State in_band, State before_band, int) const {
    return Reducer::merge(before_band, Reducer::merge(in_band, total));
  }
};

// A pair that takes one float32 at a time never moves against it. Near an end of its range, the rest of
// the segment is left to doubles.
template <class T> struct Column<Running_add_in_pairs<T>> {
  State total = Reducer::identity();
  Pair<T> sum = {-T(0), 0};
  bool is_paired = true;

  static __noinline__ State in_double(State total, T x) { return Reducer::merge(total, Reducer::lift(x)); }

  INLINE void take(T x) {
    sum = tidied(sum + x);
    is_paired &= has_its_digits(sum);
    total = is_paired ? cast<State>(merged<f64>(sum)) : in_double(total, x);
  }

  // A loop, since a merge that is only predicated away still takes its turn.
  INLINE State after(State in_band, State before_band, int levels) const {
    State whole = total;
    _Pragma("unroll 1") for (int level = 0; level < levels; ++level) {
      whole = Reducer::merge(level ? before_band : in_band, whole);
    }
    return whole;
  }
};
