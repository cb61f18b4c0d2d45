// A reducer folds values into a State with `step`, calls `close` once, joins closed states with
// `merge`, and gives its answer with `finish`. No State is over 32 bytes.

template <class T> struct Words { u32 word[(sizeof(T) + 3) / 4]; };

// Moves a value of any type across a warp, one word at a time.
template <class T, class Shuffle> INLINE T shuffled(T value, Shuffle shuffle) {
  Words<T> words = {};
  memcpy(&words, &value, sizeof value);
  UNROLL for (int i = 0; i < sizeof words / 4; ++i) words.word[i] = shuffle(words.word[i]);
  memcpy(&value, &words, sizeof value);
  return value;
}

template <class T> INLINE T from_partner(T value, int mask) {
  return shuffled(value, [=](u32 word) { return __shfl_xor_sync(~0u, word, mask); });
}

template <class T> INLINE T nan_or(T integer) {
  if constexpr (is_float<T> || is_complex<T>) return cast<T>(c128{NOT_A_NUMBER, NOT_A_NUMBER});
  else return integer;
}

// For the reducers whose state is just a value of type S.
#define FOLD(Name, S, operation, start)                                                       \
  template <class T> struct Name {                                                            \
    typedef S State;                                                                          \
    static INLINE State identity() { return start; }                                          \
    static INLINE State step(State s, T x, sindex) { return operation(s, cast<State>(x)); }   \
    static INLINE State close(State s) { return s; }                                          \
    static INLINE State merge(State a, State b) { return operation(a, b); }                   \
    static INLINE State finish(State s, f64) { return s; }                                    \
  };
FOLD(Fold_add, Double<T>, op_add, cast<State>(0))
FOLD(Fold_minimum, T, op_minimum, highest<T>())
FOLD(Fold_maximum, T, op_maximum, lowest<T>())
FOLD(Fold_fmin, T, op_fmin, nan_or(highest<T>()))
FOLD(Fold_fmax, T, op_fmax, nan_or(lowest<T>()))
// A scan keeps its partial totals in double precision, whatever the operation.
template <class T> using Running_minimum = Fold_minimum<Double<T>>;
template <class T> using Running_maximum = Fold_maximum<Double<T>>;
template <class T> using Running_fmin = Fold_fmin<Double<T>>;
template <class T> using Running_fmax = Fold_fmax<Double<T>>;

#define FOLD_AND_SCAN(name, start)                              \
  FOLD(Fold_##name, Double<T>, op_##name, cast<State>(start))   \
  template <class T> using Running_##name = Fold_##name<T>;
FOLD_AND_SCAN(multiply, 1)
FOLD_AND_SCAN(logical_and, true)
FOLD_AND_SCAN(logical_or, false)
FOLD_AND_SCAN(logical_xor, false)
FOLD_AND_SCAN(bitwise_and, -1)
FOLD_AND_SCAN(bitwise_or, 0)
FOLD_AND_SCAN(bitwise_xor, 0)
FOLD_AND_SCAN(gcd, 0)
FOLD_AND_SCAN(hypot, 0)
FOLD_AND_SCAN(logaddexp, -INF)
FOLD_AND_SCAN(logaddexp2, -INF)
// Adding -0.0 changes nothing, not even a -0.0.
FOLD(Running_add, Double<T>, op_add, cast<State>((c128{-0.0, -0.0})))

// There is no wider type for a double, so its rounding errors are summed apart (Knuth's TwoSum).
template <> struct Fold_add<f64> {
  struct State { f64 sum, error; };
  static INLINE State identity() { return {0, 0}; }
  static INLINE State step(State s, f64 x, sindex) {
    const f64 sum = s.sum + x, taken = sum - s.sum;
    return {sum, s.error + ((s.sum - (sum - taken)) + (x - taken))};
  }
  static INLINE State close(State s) { return s; }
  static INLINE State merge(State a, State b) { return step({a.sum, a.error + b.error}, b.sum, 0); }
  static INLINE f64 finish(State s, f64) { return isfinite(s.error) ? s.sum + s.error : s.sum; }
};

template <> struct Fold_add<c128> {
  typedef Fold_add<f64> Part;
  struct State { Part::State re, im; };
  static INLINE State identity() { return {Part::identity(), Part::identity()}; }
  static INLINE State step(State s, c128 z, sindex) {
    return {Part::step(s.re, z.re, 0), Part::step(s.im, z.im, 0)};
  }
  static INLINE State close(State s) { return s; }
  static INLINE State merge(State a, State b) {
    return {Part::merge(a.re, b.re), Part::merge(a.im, b.im)};
  }
  static INLINE c128 finish(State s, f64) { return {Part::finish(s.re, 1), Part::finish(s.im, 1)}; }
};

template <class T> struct Fold_mean : Fold_add<T> {
  static INLINE auto finish(typename Fold_add<T>::State s, f64 count) {
    const auto sum = Fold_add<T>::finish(s, count);
    if constexpr (is_complex<T>) return c128{sum.re / count, sum.im / count};
    else return (f64)sum / count;
  }
};

// One pass. A thread sums deviations from its first value; threads are joined by Chan's formula.
template <class T> struct Fold_variance {
  // Once closed, `offset` is the mean less `origin`, and `squares` is about the mean.
  struct State { f64 origin, offset, squares; uindex count; };
  static INLINE State identity() { return {0, 0, 0, 0}; }
  static INLINE State step(State s, T x, sindex) {
    const f64 origin = s.count == 0 ? (f64)x : s.origin, deviation = (f64)x - origin;
    return {origin, s.offset + deviation, fma(deviation, deviation, s.squares), s.count + 1};
  }
  static INLINE State close(State s) {
    if (s.count == 0) return s;
    const f64 mean = s.offset / s.count;
    const bool overflowed = isinf(s.squares) && isfinite(mean);
    const f64 squares = overflowed ? s.squares : op_maximum(s.squares - s.offset * mean, 0.0);
    return {s.origin, mean, squares, s.count};
  }
  static INLINE State merge(State a, State b) {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const f64 gap = (b.origin - a.origin) + (b.offset - a.offset);
    const f64 move = gap * (b.count / ((f64)a.count + b.count));
    return {a.origin, a.offset + move, a.squares + b.squares + gap * move * a.count, a.count + b.count};
  }
  static INLINE f64 finish(State s, f64 divisor) { return s.squares / divisor; }
};

// NaN beats every number, and the earlier position breaks a tie.
template <class T, bool LARGEST> struct Extreme {
  struct State { T value; sindex position; };
  static INLINE State identity() { return {LARGEST ? lowest<T>() : highest<T>(), highest<sindex>()}; }
  static INLINE State merge(State a, State b) {
    const bool nan_a = op_isnan(a.value), nan_b = op_isnan(b.value);
    const bool tie = (nan_a & nan_b) | op_equal(a.value, b.value);
    const bool beats = nan_b | (LARGEST ? op_less(a.value, b.value) : op_less(b.value, a.value));
    return (tie ? b.position < a.position : beats) ? b : a;
  }
  static INLINE State step(State s, T x, sindex position) { return merge(s, {x, position}); }
  static INLINE State close(State s) { return s; }
  static INLINE i64 finish(State s, f64) { return s.position; }
};
template <class T> using Fold_argmin = Extreme<T, false>;
template <class T> using Fold_argmax = Extreme<T, true>;
