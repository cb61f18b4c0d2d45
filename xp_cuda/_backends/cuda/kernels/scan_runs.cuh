// A thread's part in long_scan.cuh: `total` is of its run of elements, and `accumulate` replaces them by
// their running totals. `left_in_row()` counts the elements from its first to the end of the row.

INLINE State after(const Offsets& offsets, State running) {
  UNROLL for (int k = 0; k < OFFSETS; ++k) running = Reducer::apply(offsets[k], running);
  return running;
}

template <class R> struct Run {
  Target* elements;
  u32 length;  // a multiple of four

  template <class Count> INLINE State total(Count) const {
    State own = Reducer::identity();
    _Pragma("unroll 1") for (u32 done = 0; done < length; done += 4) {
      UNROLL for (int i = 0; i < 4; ++i) own = Reducer::merge(own, Reducer::lift(elements[done + i]));
    }
    return own;
  }

  INLINE void accumulate(const Offsets& offsets, State) const {
    State own = Reducer::identity();
    _Pragma("unroll 1") for (u32 done = 0; done < length; done += 4) {
      UNROLL for (int i = 0; i < 4; ++i) {
        own = Reducer::merge(own, Reducer::lift(elements[done + i]));
        elements[done + i] = finished(after(offsets, own));
      }
    }
  }
};

// Only the ends of the run come from doubles. Between them a sum of pairs could round the wrong way, so
// it is held to the direction of each term, and of the whole run, and ends where the next run begins.
template <class T> struct Run<Running_add_in_pairs<T>> {
  T* elements;
  u32 length;
  int last = -1;  // of the terms that are not zero
  bool rises = false, falls = false;
  T reach = 0;  // bounds every partial sum

  template <class Count> INLINE auto total(Count left_in_row) {
    const i64 left = left_in_row();
    const int count = left < 0 ? 0 : left < length ? left : length;
    for (int i = count; i < length; ++i) elements[i] = -T(0);
    Pair<T> sum = {-T(0), 0};
    _Pragma("unroll 4") for (int i = 0; i < length; ++i) {
      const T x = elements[i];
      sum = sum + x, reach += fabs(x), rises |= x > 0, falls |= x < 0, last = x != 0 ? i : last;
    }
    if (!(reach < T(0x1p126))) return Run<T>{elements, length}.total(left_in_row);
    return cast<State>(sum.lo == 0 ? (f64)sum.hi : (f64)sum.hi + sum.lo);
  }

  template <class Own> INLINE void accumulate(const Offsets& offsets, Own own) const {
    const f64 start = cast<f64>(after(offsets, Reducer::identity()));
    Pair<T> sum = pair_of<T>(start);
    if (!(fabs(sum.hi) + reach < T(0x1p126))) return Run<T>{elements, length}.accumulate(offsets, own);
    const T end = cast<T>(after(offsets, own)), most = falls ? T(INF) : end, least = rises ? T(-INF) : end;
    T value = sum.hi;
    _Pragma("unroll 4") for (int i = 0; i < length; ++i) {
      const T x = elements[i];
      sum = sum + x;
      const T near = i == last ? end : fmax(fmin(sum.hi + sum.lo, most), least);
      if (x == 0) value += x;
      else value = i == last || (x > 0 ? near > value : near < value) ? near : value;
      elements[i] = value;
    }
  }
};
