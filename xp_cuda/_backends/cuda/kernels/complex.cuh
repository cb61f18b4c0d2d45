// op_NAME for complex numbers, with the special values of C99's Annex G.

#define COMPLEX template <class T> INLINE Complex<T>
#define PREDICATE template <class T> INLINE bool

constexpr f64 LN2 = 0.6931471805599453, LN10 = 2.302585092994046, HALF_PI = 1.5707963267948966;

PREDICATE op_isnan(Complex<T> z) { return isnan(z.re) || isnan(z.im); }
PREDICATE op_isinf(Complex<T> z) { return isinf(z.re) || isinf(z.im); }
PREDICATE op_isfinite(Complex<T> z) { return isfinite(z.re) && isfinite(z.im); }
PREDICATE op_equal(Complex<T> a, Complex<T> b) { return a.re == b.re && a.im == b.im; }
PREDICATE op_not_equal(Complex<T> a, Complex<T> b) { return !op_equal(a, b); }
PREDICATE op_less(Complex<T> a, Complex<T> b) {
  return a.re == b.re ? a.im < b.im : a.re < b.re && !isnan(a.im) && !isnan(b.im);
}
PREDICATE op_less_equal(Complex<T> a, Complex<T> b) { return op_less(a, b) || op_equal(a, b); }
PREDICATE op_greater(Complex<T> a, Complex<T> b) { return op_less(b, a); }
PREDICATE op_greater_equal(Complex<T> a, Complex<T> b) { return op_less_equal(b, a); }

COMPLEX op_maximum(Complex<T> a, Complex<T> b) { return op_isnan(a) || op_less_equal(b, a) ? a : b; }
COMPLEX op_minimum(Complex<T> a, Complex<T> b) { return op_isnan(a) || op_less_equal(a, b) ? a : b; }

COMPLEX op_add(Complex<T> a, Complex<T> b) { return {a.re + b.re, a.im + b.im}; }
COMPLEX op_subtract(Complex<T> a, Complex<T> b) { return {a.re - b.re, a.im - b.im}; }
COMPLEX op_negative(Complex<T> z) { return {-z.re, -z.im}; }
COMPLEX op_conjugate(Complex<T> z) { return {z.re, -z.im}; }
COMPLEX op_rint(Complex<T> z) { return {rint(z.re), rint(z.im)}; }
COMPLEX op_multiply(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
COMPLEX op_square(Complex<T> z) { return op_multiply(z, z); }
template <class T> INLINE T op_absolute(Complex<T> z) { return op_hypot(z.re, z.im); }

// Smith's method: dividing through by the larger part avoids overflow.
COMPLEX op_divide(Complex<T> a, Complex<T> b) {
  if (b.re == 0 && b.im == 0) return {a.re / fabs(b.re), a.im / fabs(b.im)};
  if (fabs(b.re) >= fabs(b.im)) {
    const T ratio = b.im / b.re, scale = 1 / (b.re + b.im * ratio);
    return {(a.re + a.im * ratio) * scale, (a.im - a.re * ratio) * scale};
  }
  const T ratio = b.re / b.im, scale = 1 / (b.im + b.re * ratio);
  return {(a.re * ratio + a.im) * scale, (a.im * ratio - a.re) * scale};
}

COMPLEX op_reciprocal(Complex<T> z) {
  if (fabs(z.re) >= fabs(z.im)) {
    const T ratio = z.im / z.re, size = z.re + z.im * ratio;
    return {1 / size, -ratio / size};
  }
  const T ratio = z.re / z.im, size = z.re * ratio + z.im;
  return {ratio / size, -1 / size};
}

COMPLEX op_sign(Complex<T> z) {
  const T nan = (T)NOT_A_NUMBER, size = op_absolute(z);
  if (op_isnan(z) || (isinf(z.re) && isinf(z.im))) return {nan, nan};
  if (isinf(z.re)) return {copysign(T(1), z.re), 0};
  if (isinf(z.im)) return {0, copysign(T(1), z.im)};
  if (size == 0) return {0, 0};
  return {z.re / size, z.im / size};
}

// The sizes at which a formula gives way to another, to stay within the range of T.
template <class T> struct Sizes {
  static constexpr bool WIDE = same<T, f64>;
  static constexpr T TOP = WIDE ? 1e307 : 1e37, BOTTOM = WIDE ? 1e-290 : 1e-30, LIFT = WIDE ? 0x1p54 : 0x1p24;
  static constexpr T ROOT_OF_TOP = WIDE ? 1e150 : 1e18, ROOT_OF_BOTTOM = WIDE ? 1e-100 : 1e-15;
  static constexpr T EXPONENT = WIDE ? 700 : 88, SATURATED = WIDE ? 22 : 10;  // for exp, and for tanh
};

#define OUT_OF_LINE template <class T> __noinline__ Complex<T>

COMPLEX times_i(Complex<T> z) { return {-z.im, z.re}; }
COMPLEX over_i(Complex<T> z) { return {z.im, -z.re}; }

OUT_OF_LINE op_sqrt(Complex<T> z) {
  T x = z.re, y = z.im;
  if (isinf(y)) return {T(INF), y};
  if (isnan(x)) return {x, x};
  if (isinf(x)) {
    const T small = isnan(y) ? y : T(0);
    return x > 0 ? Complex<T>{x, copysign(small, y)} : Complex<T>{small, copysign(T(INF), y)};
  }
  if (x == 0 && y == 0) return {0, y};
  const T size = fmax(fabs(x), fabs(y));
  const T scale = size > Sizes<T>::TOP ? T(0.5) : size < Sizes<T>::BOTTOM ? Sizes<T>::LIFT : 1;
  x *= scale * scale;
  y *= scale * scale;
  const T large = sqrt(T(0.5) * (fabs(x) + op_hypot(x, y))), small = fabs(y) / (2 * large);
  if (x >= 0) return {large / scale, copysign(small / scale, y)};
  return {small / scale, copysign(large / scale, y)};
}

// share * exp(x) * (a + bi), which can be finite even where exp(x) is not.
COMPLEX scaled_by_exp(T share, T x, T a, T b) {
  const bool halved = x > Sizes<T>::EXPONENT, quartered = x > 2 * Sizes<T>::EXPONENT;
  const T factor = exp(x * (quartered ? T(0.25) : halved ? T(0.5) : 1)), first = share * factor;
  const T second = halved ? factor : 1, again = quartered ? factor : 1;
  return {first * a * second * again * again, first * b * second * again * again};
}

OUT_OF_LINE op_exp(Complex<T> z) {
  const T x = z.re, y = z.im;
  if (y == 0) return {exp(x), y};
  if (isinf(x) && !isfinite(y)) return x < 0 ? Complex<T>{0, 0} : Complex<T>{x, T(NOT_A_NUMBER)};
  return scaled_by_exp<T>(1, x, cos(y), sin(y));
}

OUT_OF_LINE op_expm1(Complex<T> z) {
  const T x = z.re, y = z.im;
  if (x == 0 && y == 0) return {0, y};
  if (!(fabs(x) < 1 && isfinite(y))) return op_subtract(op_exp(z), Complex<T>{1, 0});
  const T half_sine = sin(y / 2);
  return {op_expm1(x) * cos(y) - 2 * half_sine * half_sine, exp(x) * sin(y)};
}

// c + a**2 + b**2, which cancels beside the unit circle.
INLINE f32 plus_squares(f32 c, f32 a, f32 b) {
  const Pair<f32> first = exact_product(a, a), second = exact_product(b, b);
  const Pair<f32> start = exact_sum(c, first.hi), large = exact_sum(start.hi, second.hi);
  const Pair<f32> small = exact_sum(first.lo, second.lo) + start.lo;
  return (large.hi + small.hi) + (large.lo + small.lo);
}

OUT_OF_LINE op_log(Complex<T> z) {
  const T angle = atan2(z.im, z.re), size = hypot(z.re, z.im);
  if (size > Sizes<T>::TOP) return {log(hypot(z.re / 2, z.im / 2)) + T(LN2), angle};
  if (size < Sizes<T>::BOTTOM) return {log(hypot(z.re * T(0x1p60), z.im * T(0x1p60))) - 60 * T(LN2), angle};
  if (!(size > T(0.7) && size < T(1.4))) return {log(size), angle};
  const T large = fmax(fabs(z.re), fabs(z.im)), small = fmin(fabs(z.re), fabs(z.im));
  const T excess = same<T, f32> ? plus_squares(-1, large, small) : fma(small, small, fma(large, large, T(-1)));
  return {T(0.5) * log1p(excess), angle};
}

OUT_OF_LINE op_log1p(Complex<T> z) {
  const T x = z.re, y = z.im;
  if (!(fabs(x) < T(0.5) && fabs(y) < T(0.5))) return op_log<T>({1 + x, y});
  const T excess = same<T, f32> ? plus_squares(2 * x, x, y) : fma(y, y, x * (2 + x));
  return {T(0.5) * log1p(excess), atan2(y, 1 + x)};
}

// The logarithm of the size is exact where it can be; op_log takes care of the hard sizes.
#define LOGARITHM(name, base)                                                          \
  OUT_OF_LINE op_##name(Complex<T> z) {                                                \
    const Complex<T> w = op_log(z);                                                    \
    const bool easy = fabs(w.re) > T(0.5) && fabs(w.re) < Sizes<T>::EXPONENT;          \
    return {easy ? op_##name(op_hypot(z.re, z.im)) : w.re / T(base), w.im / T(base)};  \
  }
LOGARITHM(log2, LN2)
LOGARITHM(log10, LN10)

OUT_OF_LINE op_sinh(Complex<T> z) {
  const T x = z.re, y = z.im;
  if (y == 0) return {sinh(x), y};
  if (!isfinite(y) && (x == 0 || isinf(x))) return {x, T(NOT_A_NUMBER)};
  if (fabs(x) > Sizes<T>::EXPONENT) return scaled_by_exp(T(0.5), fabs(x), copysign(T(1), x) * cos(y), sin(y));
  return {sinh(x) * cos(y), cosh(x) * sin(y)};
}

OUT_OF_LINE op_cosh(Complex<T> z) {
  const T x = z.re, y = z.im;
  if (y == 0) return {cosh(x), isnan(x) ? y : copysign(T(1), x) * y};
  if (!isfinite(y) && x == 0) return {T(NOT_A_NUMBER), 0};
  if (!isfinite(y) && isinf(x)) return {T(INF), T(NOT_A_NUMBER)};
  if (fabs(x) > Sizes<T>::EXPONENT) return scaled_by_exp(T(0.5), fabs(x), cos(y), copysign(T(1), x) * sin(y));
  return {cosh(x) * cos(y), sinh(x) * sin(y)};
}

OUT_OF_LINE op_tanh(Complex<T> z) {
  const T x = z.re, y = z.im;
  if (isinf(x)) return {copysign(T(1), x), copysign(T(0), y)};
  if (isnan(x)) return {x, y == 0 ? y : x};
  if (!isfinite(y)) return {x == 0 ? x : T(NOT_A_NUMBER), T(NOT_A_NUMBER)};
  if (fabs(x) > Sizes<T>::SATURATED) return {copysign(T(1), x), 4 * sin(y) * cos(y) * exp(-2 * fabs(x))};
  // Kahan's formula.
  const T t = tan(y), s = sinh(x), secant2 = 1 + t * t, below = 1 + secant2 * s * s;
  return {secant2 * sqrt(1 + s * s) * s / below, t / below};
}

OUT_OF_LINE op_sin(Complex<T> z) { return over_i(op_sinh(times_i(z))); }
OUT_OF_LINE op_cos(Complex<T> z) { return op_cosh(times_i(z)); }
OUT_OF_LINE op_tan(Complex<T> z) { return over_i(op_tanh(times_i(z))); }

PREDICATE is_huge(Complex<T> z) { return fabs(z.re) > Sizes<T>::ROOT_OF_TOP || fabs(z.im) > Sizes<T>::ROOT_OF_TOP; }

// Kahan's formulas for arcsine and arccosine, in terms of sqrt(1 - z) and sqrt(1 + z).
OUT_OF_LINE op_arcsin(Complex<T> z) {
  const T x = z.re, y = z.im;
  if (is_huge(z)) return {atan2(x, fabs(y)), copysign(op_log(z).re + T(LN2), y)};
  if (x == 0) return {x, asinh(y)};
  const Complex<T> a = op_sqrt<T>({1 - x, -y}), b = op_sqrt<T>({1 + x, y});
  return {atan2(x, a.re * b.re - a.im * b.im), asinh(a.re * b.im - a.im * b.re)};
}

OUT_OF_LINE op_arccos(Complex<T> z) {
  const T x = z.re, y = z.im;
  if (is_huge(z)) return {atan2(fabs(y), x), copysign(op_log(z).re + T(LN2), -y)};
  if (x == 0) return {T(HALF_PI), -asinh(y)};
  const Complex<T> a = op_sqrt<T>({1 - x, -y}), b = op_sqrt<T>({1 + x, y});
  return {2 * atan2(a.re, b.re), asinh(b.re * a.im - b.im * a.re)};
}

OUT_OF_LINE op_arccosh(Complex<T> z) {
  const Complex<T> w = op_arccos(z);
  return {fabs(w.im), copysign(w.re, z.im)};
}

OUT_OF_LINE op_arctanh(Complex<T> z) {
  const T x = fabs(z.re), y = z.im;
  if (is_huge(z)) {
    const T size = hypot(x / 2, y / 2), re = isinf(size) ? 0 : x / 4 / size / size;
    return {copysign(re, z.re), isnan(y) || isnan(re) ? T(NOT_A_NUMBER) : copysign(T(HALF_PI), y)};
  }
  if (x == 0) return {z.re, atan(y)};
  const bool at_pole = x == 1 && fabs(y) < Sizes<T>::ROOT_OF_BOTTOM;
  const T re = at_pole ? (T(LN2) - log(fabs(y))) / 2 : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  return {copysign(re, z.re), T(0.5) * atan2(2 * y, (1 - x) * (1 + x) - y * y)};
}

OUT_OF_LINE op_arcsinh(Complex<T> z) { return times_i(op_arcsin(over_i(z))); }
OUT_OF_LINE op_arctan(Complex<T> z) { return over_i(op_arctanh(times_i(z))); }

// exp(w * log(z)). The logarithm's error is multiplied, so complex64 takes it in pairs, or else in doubles.
ON_DEMAND __noinline__ c128 power_by_logarithm(c128 z, c128 w) { return op_exp(op_multiply(w, op_log(z))); }

ON_DEMAND INLINE c64 power_by_logarithm(c64 z, c64 w) {
  const f32 size = fabs(z.re) + fabs(z.im);
  if (size > 0x1p-40f && size < 0x1p40f && fabs(w.re) + fabs(w.im) <= 16) {
    const single::Two square = exact_product(z.re, z.re) + exact_product(z.im, z.im);
    const single::Two length = single::log_of(renormalized(square)) * 0.5f, angle = single::angle_of(z.re, z.im);
    const single::Two growth = length * w.re - angle * w.im, turn = angle * w.re + length * w.im;
    if (fabs(growth.hi) < 170) {
      int exponent;
      const f32 radius = single::exponential(growth, exponent).hi, cosine = cos(turn.hi), sine = sin(turn.hi);
      const f32 re = radius * fma(-turn.lo, sine, cosine), im = radius * fma(turn.lo, cosine, sine);
      return {single::shifted(re, exponent), single::shifted(im, exponent)};
    }
  }
  return cast<c64>(power_by_logarithm(cast<c128>(z), cast<c128>(w)));
}

OUT_OF_LINE complex_power(Complex<T> z, Complex<T> w) {
  const Complex<T> one{1, 0};
  if (w.re == 0 && w.im == 0) return one;
  if (z.re == 0 && z.im == 0) {
    return cast<Complex<T>>(w.re > 0 ? c128{0, 0} : c128{NOT_A_NUMBER, NOT_A_NUMBER});
  }
  if (w.re == T(0.5) && w.im == 0) return op_sqrt(z);
  if (w.im != 0 || w.re != rint(w.re) || fabs(w.re) >= 100) return power_by_logarithm(z, w);
  const int n = (int)fabs(w.re);
  Complex<T> result = z;
  for (int bit = 30 - __clz(n); bit >= 0; --bit) {
    result = op_square(result);
    if (n >> bit & 1) result = op_multiply(result, z);
  }
  return w.re < 0 ? op_divide(one, result) : result;
}

COMPLEX op_power(Complex<T> z, Complex<T> w) {
  return w.re == 2 && w.im == 0 ? op_square(z) : complex_power(z, w);
}
