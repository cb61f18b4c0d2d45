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

// The transcendental functions are written once, in double precision. They are templates only so
// that a kernel does not pay to compile those that it does not call.
#define DOUBLE template <class = void> __noinline__ c128

INLINE c128 times_i(c128 z) { return {-z.im, z.re}; }
INLINE c128 over_i(c128 z) { return {z.im, -z.re}; }

DOUBLE complex_sqrt(c128 z) {
  f64 x = z.re, y = z.im;
  if (isinf(y)) return {INF, y};
  if (isnan(x)) return {x, x};
  if (isinf(x)) {
    const f64 small = isnan(y) ? y : 0.0;
    return x > 0 ? c128{x, copysign(small, y)} : c128{small, copysign(INF, y)};
  }
  if (x == 0 && y == 0) return {0, y};
  const f64 size = fmax(fabs(x), fabs(y));
  const f64 scale = size > 1e307 ? 0.5 : size < 1e-290 ? 0x1p54 : 1;
  x *= scale * scale;
  y *= scale * scale;
  const f64 large = sqrt(0.5 * (fabs(x) + op_hypot(x, y))), small = fabs(y) / (2 * large);
  if (x >= 0) return {large / scale, copysign(small / scale, y)};
  return {small / scale, copysign(large / scale, y)};
}

// share * exp(x) * (a + bi), which can be finite even where exp(x) is not.
INLINE c128 scaled_by_exp(f64 share, f64 x, f64 a, f64 b) {
  const f64 factor = exp(x > 700 ? x / 4 : x), first = share * factor, again = x > 700 ? factor : 1;
  return {first * a * again * again * again, first * b * again * again * again};
}

DOUBLE complex_exp(c128 z) {
  const f64 x = z.re, y = z.im;
  if (y == 0) return {exp(x), y};
  if (isinf(x) && !isfinite(y)) return x < 0 ? c128{0, 0} : c128{x, NOT_A_NUMBER};
  return scaled_by_exp(1, x, cos(y), sin(y));
}

DOUBLE complex_expm1(c128 z) {
  const f64 x = z.re, y = z.im;
  if (x == 0 && y == 0) return {0, y};
  if (!(fabs(x) < 1 && isfinite(y))) return op_subtract(complex_exp(z), c128{1, 0});
  const f64 half_sine = sin(y / 2);
  return {expm1(x) * cos(y) - 2 * half_sine * half_sine, exp(x) * sin(y)};
}

DOUBLE complex_log(c128 z) {
  const f64 angle = atan2(z.im, z.re), size = hypot(z.re, z.im);
  if (size > 1e307) return {log(hypot(z.re / 2, z.im / 2)) + LN2, angle};
  if (size < 1e-290) return {log(hypot(z.re * 0x1p60, z.im * 0x1p60)) - 60 * LN2, angle};
  if (!(size > 0.7 && size < 1.4)) return {log(size), angle};
  const f64 large = fmax(fabs(z.re), fabs(z.im)), small = fmin(fabs(z.re), fabs(z.im));
  return {0.5 * log1p(fma(small, small, fma(large, large, -1.0))), angle};
}

DOUBLE complex_log1p(c128 z) {
  const f64 x = z.re, y = z.im;
  if (!(fabs(x) < 0.5 && fabs(y) < 0.5)) return complex_log({1 + x, y});
  return {0.5 * log1p(fma(y, y, x * (2 + x))), atan2(y, 1 + x)};
}

// The logarithm of the size is exact where it can be; complex_log takes care of the hard sizes.
#define LOGARITHM(name, base)                                                        \
  DOUBLE complex_##name(c128 z) {                                                    \
    const c128 w = complex_log(z);                                                   \
    const bool easy = fabs(w.re) > 0.5 && fabs(w.re) < 700;                          \
    return {easy ? op_##name(op_hypot(z.re, z.im)) : w.re / base, w.im / base};      \
  }
LOGARITHM(log2, LN2)
LOGARITHM(log10, LN10)

DOUBLE complex_sinh(c128 z) {
  const f64 x = z.re, y = z.im;
  if (y == 0) return {sinh(x), y};
  if (!isfinite(y) && (x == 0 || isinf(x))) return {x, NOT_A_NUMBER};
  if (fabs(x) > 700) return scaled_by_exp(0.5, fabs(x), copysign(1.0, x) * cos(y), sin(y));
  return {sinh(x) * cos(y), cosh(x) * sin(y)};
}

DOUBLE complex_cosh(c128 z) {
  const f64 x = z.re, y = z.im;
  if (y == 0) return {cosh(x), isnan(x) ? y : copysign(1.0, x) * y};
  if (!isfinite(y) && x == 0) return {NOT_A_NUMBER, 0};
  if (!isfinite(y) && isinf(x)) return {INF, NOT_A_NUMBER};
  if (fabs(x) > 700) return scaled_by_exp(0.5, fabs(x), cos(y), copysign(1.0, x) * sin(y));
  return {cosh(x) * cos(y), sinh(x) * sin(y)};
}

DOUBLE complex_tanh(c128 z) {
  const f64 x = z.re, y = z.im;
  if (isinf(x)) return {copysign(1.0, x), copysign(0.0, y)};
  if (isnan(x)) return {x, y == 0 ? y : x};
  if (!isfinite(y)) return {x == 0 ? x : NOT_A_NUMBER, NOT_A_NUMBER};
  if (fabs(x) > 22) return {copysign(1.0, x), 4 * sin(y) * cos(y) * exp(-2 * fabs(x))};
  // Kahan's formula.
  const f64 t = tan(y), s = sinh(x), secant2 = 1 + t * t, below = 1 + secant2 * s * s;
  return {secant2 * sqrt(1 + s * s) * s / below, t / below};
}

DOUBLE complex_sin(c128 z) { return over_i(complex_sinh(times_i(z))); }
DOUBLE complex_cos(c128 z) { return complex_cosh(times_i(z)); }
DOUBLE complex_tan(c128 z) { return over_i(complex_tanh(times_i(z))); }

INLINE bool is_huge(c128 z) { return fabs(z.re) > 1e150 || fabs(z.im) > 1e150; }

// Kahan's formulas for arcsine and arccosine, in terms of sqrt(1 - z) and sqrt(1 + z).
DOUBLE complex_arcsin(c128 z) {
  const f64 x = z.re, y = z.im;
  if (is_huge(z)) return {atan2(x, fabs(y)), copysign(complex_log(z).re + LN2, y)};
  if (x == 0) return {x, asinh(y)};
  const c128 a = complex_sqrt({1 - x, -y}), b = complex_sqrt({1 + x, y});
  return {atan2(x, a.re * b.re - a.im * b.im), asinh(a.re * b.im - a.im * b.re)};
}

DOUBLE complex_arccos(c128 z) {
  const f64 x = z.re, y = z.im;
  if (is_huge(z)) return {atan2(fabs(y), x), copysign(complex_log(z).re + LN2, -y)};
  if (x == 0) return {HALF_PI, -asinh(y)};
  const c128 a = complex_sqrt({1 - x, -y}), b = complex_sqrt({1 + x, y});
  return {2 * atan2(a.re, b.re), asinh(b.re * a.im - b.im * a.re)};
}

DOUBLE complex_arccosh(c128 z) {
  const c128 w = complex_arccos(z);
  return {fabs(w.im), copysign(w.re, z.im)};
}

DOUBLE complex_arctanh(c128 z) {
  const f64 x = fabs(z.re), y = z.im;
  if (is_huge(z)) {
    const f64 size = hypot(x / 2, y / 2), re = isinf(size) ? 0 : x / 4 / size / size;
    return {copysign(re, z.re), isnan(y) || isnan(re) ? NOT_A_NUMBER : copysign(HALF_PI, y)};
  }
  if (x == 0) return {z.re, atan(y)};
  const f64 re = x == 1 && fabs(y) < 1e-100 ? 0.5 * (LN2 - log(fabs(y)))
                                            : 0.25 * log1p(4 * x / ((1 - x) * (1 - x) + y * y));
  return {copysign(re, z.re), 0.5 * atan2(2 * y, (1 - x) * (1 + x) - y * y)};
}

DOUBLE complex_arcsinh(c128 z) { return times_i(complex_arcsin(over_i(z))); }
DOUBLE complex_arctan(c128 z) { return over_i(complex_arctanh(times_i(z))); }

#define IN_DOUBLE(name) \
  COMPLEX op_##name(Complex<T> z) { return cast<Complex<T>>(complex_##name(cast<c128>(z))); }
IN_DOUBLE(arccos)
IN_DOUBLE(arccosh)
IN_DOUBLE(arcsin)
IN_DOUBLE(arcsinh)
IN_DOUBLE(arctan)
IN_DOUBLE(arctanh)
IN_DOUBLE(cos)
IN_DOUBLE(cosh)
IN_DOUBLE(exp)
IN_DOUBLE(expm1)
IN_DOUBLE(log)
IN_DOUBLE(log10)
IN_DOUBLE(log1p)
IN_DOUBLE(log2)
IN_DOUBLE(sin)
IN_DOUBLE(sinh)
IN_DOUBLE(sqrt)
IN_DOUBLE(tan)
IN_DOUBLE(tanh)

template <class T> __noinline__ Complex<T> complex_power(Complex<T> z, Complex<T> w) {
  const Complex<T> one{1, 0};
  if (w.re == 0 && w.im == 0) return one;
  if (z.re == 0 && z.im == 0) {
    return cast<Complex<T>>(w.re > 0 ? c128{0, 0} : c128{NOT_A_NUMBER, NOT_A_NUMBER});
  }
  if (w.re == T(0.5) && w.im == 0) return op_sqrt(z);
  if (w.im != 0 || w.re != rint(w.re) || fabs(w.re) >= 100) {
    return cast<Complex<T>>(op_exp(op_multiply(cast<c128>(w), complex_log(cast<c128>(z)))));
  }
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
