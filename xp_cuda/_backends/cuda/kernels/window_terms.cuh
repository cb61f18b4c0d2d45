// The steps of a `Window` of _core/images.py. Given: T and Out, the types of the elements and the
// results; NAME; PAIRING; VALUED, whether the taps have values; and IN_PAIRS, whether pairs of float32
// take the place of doubles in a sum. twofold.cuh comes first.
#include "borders.cuh"
#include "paired.cuh"

enum Name { SUM, MINIMUM, MAXIMUM, RANK };

typedef Either<NAME == SUM && !IN_PAIRS, f64, Either<(sizeof(T) < 4), i32, T>> Term;
typedef Either<IN_PAIRS && same<T, f64>, Pair<f32>, Term> Operand;
typedef Either<IN_PAIRS, Out, Term> Result;
typedef Either<IN_PAIRS, Pair<f32>, f64> Value;
typedef Either<VALUED, Value, Term> Total;
typedef Either<same<T, bool>, u8, T> Stored;

INLINE Term term_of(Stored x) { return cast<T>(x); }
INLINE Term fill_of(f64 fill) { return NAME == SUM ? (Term)fill : (Term)cast<T>(fill); }
INLINE int lead_of(int count) { return PAIRING ? count / 2 : count - 1; }

template <class X> INLINE auto operand_of(X x) {
  if constexpr (same<X, Operand>) return x;
  else return split(x);
}

INLINE Either<VALUED, f64, Term> started(Term x, f64 value) {
  if constexpr (NAME == SUM) return x * value;
  else if constexpr (VALUED) return x + value;
  else return x;
}

template <class Total> INLINE Total joined(Total total, Term x, Term mirrored, f64 value) {
  if constexpr (NAME == SUM) {
    return total + (PAIRING > 0 ? x + mirrored : PAIRING ? x - mirrored : x) * value;
  } else {
    if constexpr (VALUED && is_float<T>) x += cast<T>(value);
    else if constexpr (VALUED) x = (T)((Wrapping<T>)x + (Wrapping<T>)cast<T>(value));
    return (NAME == MINIMUM ? x < total : x > total) ? x : total;
  }
}

template <class X> INLINE Pair<f32> started(X x, Pair<f32> value) { return value * x; }

template <class X> INLINE Pair<f32> joined(Pair<f32> total, X x, X mirrored, Pair<f32> value) {
  if constexpr (PAIRING == 0) return total + value * x;
  else if constexpr (same<X, f32>) return total + value * exact_sum(x, PAIRING > 0 ? mirrored : -mirrored);
  else return total + value * (PAIRING > 0 ? x + mirrored : x - mirrored);
}

__noinline__ f64 quotient_of(f64 x, f64 divisor) { return x / divisor; }

// The divisor counts taps. A product with its inverse, corrected once, rounds as the quotient does
// if nothing overflows or underflows: Brisebarre, Muller and Raina, 2004.
template <class Total, int N> INLINE void divide(Total (&totals)[N], f64 divisor) {
  if constexpr (NAME == SUM) {
    if (divisor == 1) return;
    const f64 inverse = 1 / divisor;
    UNROLL for (int n = 0; n < N; ++n) {
      const f64 x = totals[n], near = x * inverse;
      if (fabs(x) > 0x1p-900 && fabs(x) < 0x1p900) totals[n] = fma(fma(-near, divisor, x), inverse, near);
      else if (x != 0) totals[n] = quotient_of(x, divisor);
    }
  }
}

template <int N> INLINE void divide(Pair<f32> (&totals)[N], f64 divisor) {
  const f32 count = divisor;
  if (count == 1) return;
  UNROLL for (int n = 0; n < N; ++n) totals[n] = totals[n] / Pair<f32>{count, 0};
}

// A sum of pairs may have overflowed or underflowed, or have made a NaN of an infinity. It is then taken
// again in doubles, from each tap's term and value.
template <class Total, class TermAt, class ValueAt>
INLINE auto ended(Total total, int count, f64 divisor, TermAt term_at, ValueAt value_at) {
  if constexpr (same<Total, Pair<f32>>) {
    if (has_its_digits(total)) return merged<Result>(total);
    f64 sum = 0;
    _Pragma("unroll 1") for (int k = 0; k < count; ++k) {
      const Total value = value_at(k);
      sum += term_at(k) * ((f64)value.hi + value.lo);
    }
    return (Result)quotient_of(sum, divisor);
  } else {
    return total;
  }
}
