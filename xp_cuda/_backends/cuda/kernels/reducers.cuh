// A reducer takes values into a State with `step`, calls `close` once, joins closed states with
// `merge`, and gives its answer with `finish`. No State is over STATE_BYTES, in plans.py. A scan's
// reducer has `lift` too, which makes a state of one value; and `apply`, a `merge` that may be quicker,
// for a first state that has been through `prepared`.

template <class T> struct Words { u32 word[(sizeof(T) + 3) / 4]; };

INLINE Words<f64> halves_of(f64 x) {
  Words<f64> words;
  memcpy(&words, &x, sizeof x);
  return words;
}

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

// One instruction in place of three. It differs only in which zero, or which NaN, it gives.
template <class T> INLINE T lesser(T a, T b) { return op_minimum(a, b); }
template <class T> INLINE T greater(T a, T b) { return op_maximum(a, b); }
#if __CUDA_ARCH__ >= 800
INLINE f32 lesser(f32 a, f32 b) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
INLINE f32 greater(f32 a, f32 b) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
#endif

// For the reducers whose state is just a value of type S.
#define REDUCER(Name, S, operation, start)                                                    \
  template <class T> struct Name {                                                            \
    typedef S State;                                                                          \
    static INLINE State identity() { return start; }                                          \
    template <class X> static INLINE State lift(X x) { return cast<State>(x); }               \
    static INLINE State step(State s, T x, sindex) { return operation(s, lift(x)); }          \
    static INLINE State close(State s) { return s; }                                          \
    static INLINE State merge(State a, State b) { return operation(a, b); }                   \
    static INLINE State prepared(State s) { return s; }                                       \
    static INLINE State apply(State a, State b) { return operation(a, b); }                   \
    static INLINE State finish(State s, f64) { return s; }                                    \
  };
REDUCER(Reduce_add, Double<T>, op_add, cast<State>(0))
REDUCER(Reduce_minimum, T, lesser, highest<T>())
REDUCER(Reduce_maximum, T, greater, lowest<T>())
REDUCER(Reduce_fmin, T, op_fmin, nan_or(highest<T>()))
REDUCER(Reduce_fmax, T, op_fmax, nan_or(lowest<T>()))
// A scan keeps its partial totals in double precision, whatever the operation.
template <class T> using Running_minimum = Reduce_minimum<Double<T>>;
template <class T> using Running_maximum = Reduce_maximum<Double<T>>;
template <class T> using Running_fmin = Reduce_fmin<Double<T>>;
template <class T> using Running_fmax = Reduce_fmax<Double<T>>;

#define REDUCER_AND_RUNNING(name, start)                             \
  REDUCER(Reduce_##name, Double<T>, op_##name, cast<State>(start))   \
  template <class T> using Running_##name = Reduce_##name<T>;
REDUCER_AND_RUNNING(logical_and, true)
REDUCER_AND_RUNNING(logical_or, false)
REDUCER_AND_RUNNING(logical_xor, false)
REDUCER_AND_RUNNING(bitwise_and, -1)
REDUCER_AND_RUNNING(bitwise_or, 0)
REDUCER_AND_RUNNING(bitwise_xor, 0)
REDUCER_AND_RUNNING(gcd, 0)
REDUCER_AND_RUNNING(hypot, 0)
REDUCER_AND_RUNNING(logaddexp, -INF)
REDUCER_AND_RUNNING(logaddexp2, -INF)
// Adding -0.0 changes nothing, not even a -0.0.
REDUCER(Running_add, Double<T>, op_add, cast<State>((c128{-0.0, -0.0})))

// The same, but scan_runs.cuh and scan_columns.cuh sum each thread's terms in pairs of float32.
template <class T> struct Running_add_in_pairs : Running_add<T> {};

// Part of a product can overflow where neither the whole nor any running total does, so a product of
// floats keeps an exponent of its own. It rounds as a double does.
template <class T> struct Scaled_product {
  typedef Double<T> Value;
  struct State { Value value; i64 exponent; };
  static INLINE f64 size(Value x) {
    if constexpr (is_complex<T>) return fabs(x.re) > fabs(x.im) ? fabs(x.re) : fabs(x.im);
    else return fabs(x);
  }
  // A real number is tested by its bits, since a comparison of doubles costs as much as their product.
  static INLINE bool is_in_range(Value x) {
    if constexpr (is_complex<T>) return (size(x) > 0x1p-900) & op_isfinite(x);
    else return (halves_of(x).word[1] >> 20 & 0x7ff) - 123 < 0x7ff - 123;
  }
  static INLINE bool is_zero(Value x) {
    if constexpr (is_complex<T>) return size(x) == 0;
    else return (halves_of(x).word[1] << 1 | halves_of(x).word[0]) == 0;
  }
  static INLINE Value shifted(Value x, int bits) {
    if constexpr (is_complex<T>) return {ldexp(x.re, bits), ldexp(x.im, bits)};
    else return ldexp(x, bits);
  }
  // A factor from 1/4 to 1, a few of which leave any merged value in range.
  static __noinline__ State prepared(State s) {
    int bits = 0;
    if (isfinite(size(s.value))) frexp(size(s.value), &bits);
    return {shifted(s.value, -bits - 1), s.exponent + bits + 1};
  }
  static INLINE State apply(State a, State b) {
    return {op_multiply(a.value, b.value), a.exponent + b.exponent};
  }
  static __noinline__ State rescaled(State a, State b) { return apply(prepared(a), prepared(b)); }
  static INLINE State merge(State a, State b) {
    const State product = apply(a, b);
    return is_in_range(product.value) | is_zero(a.value) | is_zero(b.value) ? product : rescaled(a, b);
  }
  static INLINE State identity() { return {cast<Value>(1), 0}; }
  template <class X> static INLINE State lift(X x) { return {cast<Value>(x), 0}; }
  static INLINE State step(State s, T x, sindex) { return merge(s, lift(x)); }
  static INLINE State close(State s) { return s; }
  static INLINE Value finish(State s, f64) {
    return shifted(s.value, (int)op_maximum(-4096LL, op_minimum(s.exponent, 4096LL)));
  }
};
REDUCER(Wrapping_product, T, op_multiply, 1)
template <class T>
using Reduce_multiply = Either<is_float<T> || is_complex<T>, Scaled_product<T>, Wrapping_product<T>>;
template <class T> using Running_multiply = Reduce_multiply<T>;

// There is no wider type for a double, so its rounding errors are summed apart (Knuth's TwoSum).
template <> struct Reduce_add<f64> {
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

template <> struct Reduce_add<c128> {
  typedef Reduce_add<f64> Part;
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

template <class T> struct Reduce_mean : Reduce_add<T> {
  static INLINE auto finish(typename Reduce_add<T>::State s, f64 count) {
    const auto sum = Reduce_add<T>::finish(s, count);
    if constexpr (is_complex<T>) return c128{sum.re / count, sum.im / count};
    else return (f64)sum / count;
  }
};

// One pass. A thread sums deviations from its first value; threads are joined by Chan's formula.
template <class T> struct Reduce_variance {
  // Once closed, `offset` is the mean less `origin`, and `squares` is about the mean. The squares about
  // `origin` can overflow where those do not: `shrunk` sums them too, with each deviation times SHRINK.
  struct State { f64 origin, offset, squares, shrunk; uindex count; };
  static constexpr f64 SHRINK = 0x1p-40;
  static INLINE State identity() { return {0, 0, 0, 0, 0}; }
  static INLINE State step(State s, T x, sindex) {
    if (s.count + 1 == 0) __builtin_unreachable();  // so only a turn's first step tests the count
    const f64 origin = s.count == 0 ? (f64)x : s.origin, deviation = (f64)x - origin;
    const f64 small = deviation * SHRINK, shrunk = fma(small, small, s.shrunk);
    return {origin, s.offset + deviation, fma(deviation, deviation, s.squares), shrunk, s.count + 1};
  }
  static INLINE State close(State s) {
    if (s.count == 0) return s;
    const f64 mean = s.offset / s.count;
    const bool overflowed = isinf(s.squares) && isfinite(mean);
    const f64 excess = s.offset * SHRINK * (mean * SHRINK);
    const f64 large = isinf(s.shrunk) ? s.shrunk : (s.shrunk - excess) * (1 / (SHRINK * SHRINK));
    return {s.origin, mean, overflowed ? large : op_maximum(s.squares - s.offset * mean, 0.0), 0, s.count};
  }
  static INLINE State merge(State a, State b) {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const f64 gap = (b.origin - a.origin) + (b.offset - a.offset);
    const f64 move = gap * (a.count == b.count ? 0.5 : b.count / ((f64)a.count + b.count));
    return {a.origin, a.offset + move, a.squares + b.squares + gap * move * a.count, 0, a.count + b.count};
  }
  static INLINE f64 finish(State s, f64 divisor) { return s.squares / divisor; }
};

// With one double-precision instruction for a term, and no division until the end. As in NumPy, a deviation
// is rounded to float32. All are times SHRINK, so that none overflows.
template <> struct Reduce_variance<f32> {
  // Sums of the deviations from `origin`, and of their squares. Until it is closed, `offset` is in `running`.
  struct State { f64 offset, squares; Pair<f32> running; f32 origin; uindex count; };
  static constexpr f32 SHRINK = 0x1p-40f;
  static INLINE State identity() { return {}; }
  static INLINE State step(State s, f32 x, sindex) {
    if (s.count + 1 == 0) __builtin_unreachable();
    const f32 origin = s.count == 0 ? x * SHRINK : s.origin, deviation = fma(x, SHRINK, -origin);
    const f64 wide = deviation;
    // Exact once the offset outgrows a deviation, and only a large one can cancel the squares.
    const Pair<f32> sum = pair_sum(s.running.hi, deviation);
    return {0, fma(wide, wide, s.squares), {sum.hi, s.running.lo + sum.lo}, origin, s.count + 1};
  }
  static INLINE State about(f32 origin, State s) {
    const f64 gap = (f64)s.origin - origin, offset = fma((f64)s.count, gap, s.offset);
    return {offset, fma(gap, offset + s.offset, s.squares), {}, origin, s.count};
  }
  // The origin moves to the thread's mean: about an outlier, the whole array's squares would cancel.
  static INLINE State close(State s) {
    if (s.count == 0) return s;
    s.offset = (f64)s.running.hi + s.running.lo;
    return about(fma(s.running.hi, rough_inverse((f32)s.count), s.origin), s);
  }
  static INLINE State merge(State a, State b) {
    b = about(a.count == 0 ? b.origin : a.origin, b);
    return {a.offset + b.offset, a.squares + b.squares, {}, b.origin, a.count + b.count};
  }
  static INLINE f64 finish(State s, f64 divisor) {
    return op_maximum(fma(s.squares, (f64)s.count, -s.offset * s.offset), 0.0) / (divisor * s.count * 0x1p-80);
  }
};

template <class T> using Reduce_wide_variance = Reduce_variance<f64>;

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
template <class T> using Reduce_argmin = Extreme<T, false>;
template <class T> using Reduce_argmax = Extreme<T, true>;
