// The order of a sorted array: NaN comes last, whichever way the numbers run.

// A bool as it is stored: any byte but zero is true.
struct Truth { u8 byte; };

template <class T> INLINE bool precedes(T a, T b, bool descending) {
  if constexpr (same<T, Truth>) {
    return precedes(a.byte != 0, b.byte != 0, descending);
  } else if constexpr (is_half<T>) {
    return precedes(from_half(a), from_half(b), descending);
  } else if constexpr (is_complex<T>) {
    const int nans_a = 2 * isnan(a.re) + isnan(a.im), nans_b = 2 * isnan(b.re) + isnan(b.im);
    if (nans_a != nans_b) return nans_a < nans_b;
    if (a.re == b.re || isnan(a.re)) return precedes(a.im, b.im, descending);
    return precedes(a.re, b.re, descending);
  } else {
    return (descending ? b < a : a < b) || (b != b && a == a);
  }
}
