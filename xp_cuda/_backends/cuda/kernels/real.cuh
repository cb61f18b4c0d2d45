// op_NAME for each operation on booleans, integers and real floats.
#include "single.cuh"

#define GENERIC template <class T> INLINE

GENERIC T op_copy(T x) { return x; }
GENERIC T op_where(bool condition, T a, T b) { return condition ? a : b; }

GENERIC bool op_isnan(T x) { return x != x; }
GENERIC bool op_isinf(T x) { if constexpr (is_float<T>) return isinf(x); else return false; }
GENERIC bool op_isfinite(T x) { if constexpr (is_float<T>) return isfinite(x); else return true; }
GENERIC bool op_signbit(T x) { return signbit(x); }

// NumPy compares int64 with uint64 exactly, so those two may meet here.
#define COMPARISON(name, symbol)                                                   \
  GENERIC bool op_##name(T a, T b) { return a symbol b; }                          \
  INLINE bool op_##name(i64 a, u64 b) { return a < 0 ? 0 symbol 1 : (u64)a symbol b; } \
  INLINE bool op_##name(u64 a, i64 b) { return b < 0 ? 1 symbol 0 : a symbol (u64)b; }
COMPARISON(equal, ==)
COMPARISON(not_equal, !=)
COMPARISON(less, <)
COMPARISON(less_equal, <=)
COMPARISON(greater, >)
COMPARISON(greater_equal, >=)

GENERIC bool op_logical_and(T a, T b) { return cast<bool>(a) && cast<bool>(b); }
GENERIC bool op_logical_or(T a, T b) { return cast<bool>(a) || cast<bool>(b); }
GENERIC bool op_logical_xor(T a, T b) { return cast<bool>(a) != cast<bool>(b); }
GENERIC bool op_logical_not(T x) { return !cast<bool>(x); }

GENERIC T op_bitwise_and(T a, T b) { return a & b; }
GENERIC T op_bitwise_or(T a, T b) { return a | b; }
GENERIC T op_bitwise_xor(T a, T b) { return a ^ b; }
GENERIC T op_invert(T x) { if constexpr (same<T, bool>) return !x; else return ~x; }
GENERIC T op_left_shift(T a, T b) { return (u64)b < 8 * sizeof(T) ? (T)((Wrapping<T>)a << b) : 0; }
GENERIC T op_right_shift(T a, T b) {
  if ((u64)b < 8 * sizeof(T)) return a >> b;
  if constexpr (is_signed<T>) return a < 0 ? -1 : 0; else return 0;
}

#define ARITHMETIC(name, symbol)                             \
  GENERIC T op_##name(T a, T b) {                            \
    if constexpr (is_float<T>) return a symbol b;            \
    else return (T)((Wrapping<T>)a symbol (Wrapping<T>)b);   \
  }
ARITHMETIC(add, +)
ARITHMETIC(subtract, -)
ARITHMETIC(multiply, *)

// The instructions behind fabs and a minus sign do not give a NaN the sign that IEEE 754 asks for.
GENERIC T without_sign(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (same<T, f64>) {
    asm("and.b64 %0, %0, 0x7fffffffffffffff;" : "+d"(x));
    return x;
  }
#endif
  return fabs(x);
}

GENERIC T with_other_sign(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (same<T, f64>) asm("xor.b64 %0, %0, 0x8000000000000000;" : "+d"(x));
  else asm("xor.b32 %0, %0, 0x80000000;" : "+f"(x));
  return x;
#else
  return -x;
#endif
}

GENERIC T op_divide(T a, T b) { return a / b; }
GENERIC T op_positive(T x) { return x; }
GENERIC T op_conjugate(T x) { return x; }
GENERIC T op_square(T x) { return op_multiply(x, x); }
GENERIC T op_negative(T x) {
  if constexpr (is_float<T>) return with_other_sign(x);
  else return op_subtract(T(0), x);
}
GENERIC T op_reciprocal(T x) { if constexpr (is_float<T>) return 1 / x; else return cast<T>(1.0 / x); }
GENERIC T op_sign(T x) { return x > T(0) ? T(1) : x == T(0) ? T(0) : x != x ? x : T(-1); }
GENERIC T op_absolute(T x) {
  if constexpr (is_float<T>) return without_sign(x);
  else if constexpr (is_signed<T>) return x < 0 ? op_negative(x) : x;
  else return x;
}

GENERIC T op_maximum(T a, T b) { return a > b || a != a ? a : b; }
GENERIC T op_minimum(T a, T b) { return a < b || a != a ? a : b; }

GENERIC T op_floor(T x) { if constexpr (is_float<T>) return floor(x); else return x; }
GENERIC T op_ceil(T x) { if constexpr (is_float<T>) return ceil(x); else return x; }
GENERIC T op_trunc(T x) { if constexpr (is_float<T>) return trunc(x); else return x; }

// Out of line, because a kernel with dozens of its loops takes seconds to compile.
template <class T> __noinline__ T float_rest(T a, T b) { return fmod(a, b); }

// Zero and -1 would trap, so one stands in for them. Integer division has no branch around it: where
// a fused kernel repeats such a branch on a scalar, NVRTC's optimiser can loop for ever.
GENERIC T safe_divisor(T b) { return (b == 0) | (is_signed<T> & (b == T(-1))) ? T(1) : b; }

GENERIC T op_remainder(T a, T b) {
  if constexpr (is_float<T>) {
    const T rest = float_rest(a, b);
    if (rest == 0) return copysign(T(0), b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
  } else {
    const T rest = a % safe_divisor(b);
    return rest + ((rest != 0) & ((rest < 0) != (b < 0)) ? b : T(0));
  }
}

GENERIC T op_floor_divide(T a, T b) {
  if constexpr (is_float<T>) {
    if (b == 0 || isinf(a) || isinf(b)) return a / b;
    // Taking the remainder off first keeps a == b * (a // b) + a % b.
    const T rest = float_rest(a, b);
    const T near = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
    if (near == 0) return copysign(T(0), a / b);
    const T below = floor(near);
    return near - below > T(0.5) ? below + 1 : below;
  } else {
    const T divisor = safe_divisor(b), rest = a % divisor;
    const T quotient = a / divisor - ((rest != 0) & ((rest < 0) != (b < 0)));
    return op_multiply(quotient, divisor == b ? T(1) : b);
  }
}

GENERIC T op_power(T x, T y) {
  if constexpr (is_float<T>) {
    if (same<T, f32> && y == 3) return rounded_cube(x);  // without the call
    return y == 2 ? x * x : general_power(x, y);
  } else {
    T result = 1;
    for (; y > 0; y >>= 1, x = op_square(x)) {
      if (y & 1) result = op_multiply(result, x);
    }
    return result;
  }
}

GENERIC T op_logaddexp(T a, T b) {
  if (a == b) return a + T(0.6931471805599453);
  return op_maximum(a, b) + log1p(exp(-fabs(a - b)));
}

#define UNARY(name, function) GENERIC T op_##name(T x) { return function(x); }
#define BINARY(name, function) GENERIC T op_##name(T a, T b) { return function(a, b); }
UNARY(arccos, acos)
UNARY(arccosh, acosh)
UNARY(arcsin, asin)
UNARY(arcsinh, asinh)
UNARY(arctan, atan)
UNARY(arctanh, atanh)
UNARY(cos, cos)
UNARY(cosh, cosh)
UNARY(exp, exp)
UNARY(log, log)
UNARY(log1p, log1p)
UNARY(rint, rint)
UNARY(sin, sin)
UNARY(sinh, sinh)
UNARY(sqrt, sqrt)
UNARY(tan, tan)
UNARY(tanh, tanh)
BINARY(arctan2, atan2)
BINARY(copysign, copysign)
BINARY(nextafter, nextafter)

// CUDA's float32 version is not the same in every release, and a kernel may come from another.
GENERIC T op_expm1(T x) { if constexpr (same<T, f32>) return single::exponential_less_one(x); else return expm1(x); }

template <class Half> INLINE Half next_half(Half from, Half toward) {
  const f32 a = from_half(from), b = from_half(toward);
  if (a != a || b != b) return cast<Half>(a + b);
  if (a == b) return toward;
  if (a == 0) return {(u16)((toward.bits & 0x8000) | 1)};
  return {(u16)(from.bits + ((a < b) == (a > 0) ? 1 : -1))};
}
INLINE f16 op_nextafter(f16 from, f16 toward) { return next_half(from, toward); }
INLINE bf16 op_nextafter(bf16 from, bf16 toward) { return next_half(from, toward); }
