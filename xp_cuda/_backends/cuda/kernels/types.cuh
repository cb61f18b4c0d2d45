// The dtypes, and conversions among them. No CUDA header is included: they are slow to compile.

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

// The halves are for storage only: operations on them run in float32 and are rounded back.
struct f16 { u16 bits; };
struct bf16 { u16 bits; };

template <class T> struct alignas(2 * sizeof(T)) Complex { T re, im; };
typedef Complex<f32> c64;
typedef Complex<f64> c128;

#define INLINE __forceinline__
#define UNROLL _Pragma("unroll")
#define INF __longlong_as_double(0x7ff0000000000000LL)
#define NOT_A_NUMBER __longlong_as_double(0x7ff8000000000000LL)

constexpr int BLOCK = 256;

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
template <class T> constexpr bool is_half = same<T, f16> || same<T, bf16>;
template <class T> constexpr bool is_float = same<T, f32> || same<T, f64>;
template <class T> constexpr bool is_complex = same<T, c64> || same<T, c128>;
template <class T>
constexpr bool is_signed = same<T, i8> || same<T, i16> || same<T, i32> || same<T, i64>;

template <bool FIRST, class A, class B> struct Choose { typedef A type; };
template <class A, class B> struct Choose<false, A, B> { typedef B type; };
template <bool FIRST, class A, class B> using Either = typename Choose<FIRST, A, B>::type;

template <class T> using Double = Either<is_complex<T>, c128, Either<is_float<T>, f64, T>>;

// The compiler splits a struct of narrow fields into narrow accesses, but not one of words.
template <int BYTES> struct alignas(BYTES) Chunk {
  Either<BYTES == 1, u8, Either<BYTES == 2, u16, u32>> word[(BYTES + 3) / 4];
};

// Integer arithmetic is done in this type, where overflow wraps.
template <class T> using Wrapping = Either<sizeof(T) == 8, u64, u32>;

#ifdef __CUDA_ARCH__
INLINE f32 from_half(f16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x.bits)); return y; }
INLINE f16 to_half(f32 x) { f16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y.bits) : "f"(x)); return y; }
INLINE f16 to_half(f64 x) { f16 y; asm("cvt.rn.f16.f64 %0, %1;" : "=h"(y.bits) : "d"(x)); return y; }
#else
INLINE f32 from_half(f16 x) { return __builtin_bit_cast(_Float16, x); }
template <class T> INLINE f16 to_half(T x) { return __builtin_bit_cast(f16, (_Float16)x); }
#endif

// bfloat16 is the upper half of a float32.
INLINE f32 from_half(bf16 x) { return __uint_as_float((u32)x.bits << 16); }

INLINE bf16 to_bfloat(f32 x) {
#if __CUDA_ARCH__ >= 800
  bf16 y;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(y.bits) : "f"(x));
  return y;
#else
  const u32 bits = __float_as_uint(x);
  return {(u16)(x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
#endif
}

// Each step on the way truncates, and sets the last bit if it lost any, so that only one rounds.
INLINE bf16 to_bfloat(f64 x) {
  const f32 near = (f32)x;
  return to_bfloat(__uint_as_float(__float_as_uint(near) - (fabs((f64)near) > fabs(x)) | (near != x)));
}

template <class Integer> INLINE bf16 to_bfloat(Integer x) {
  if constexpr (sizeof(x) == 8) {
    if (fabs((f64)x) >= 0x1p53) x = (x | (x & 0x7ff) + 0x7ff) & ~(Integer)0x7ff;
  }
  return to_bfloat((Either<sizeof(x) <= 2, f32, f64>)x);
}

// A GPU saturates. NumPy on x86 wraps, and gives the lowest integer for NaN and huge values.
template <class To, class From> INLINE To float_to_integer(From x) {
  if constexpr (same<To, u64>) {
    if (x >= From(0x1p63)) return x < From(0x1p64) ? (u64)x : 0;
  }
  if constexpr (sizeof(To) == 8 || same<To, u32>) {
    return (To)(fabs(x) < From(0x1p63) ? (i64)x : (i64)(1ULL << 63));
  } else {
    return (To)(fabs(x) < From(0x1p31) ? (i32)x : (i32)(1U << 31));
  }
}

template <class To, class From> INLINE To cast(From x) {
  if constexpr (same<To, From>) {
    return x;
  } else if constexpr (is_half<From>) {
    return cast<To>(from_half(x));
  } else if constexpr (is_complex<To>) {
    typedef decltype(To::re) Part;
    if constexpr (is_complex<From>) return To{(Part)x.re, (Part)x.im};
    else return To{(Part)x, 0};
  } else if constexpr (is_complex<From>) {
    if constexpr (same<To, bool>) return x.re != 0 || x.im != 0;
    else return cast<To>(x.re);
  } else if constexpr (same<To, f16>) {
    if constexpr (is_float<From>) return to_half(x);
    else return to_half((f32)x);
  } else if constexpr (same<To, bf16>) {
    return to_bfloat(x);
  } else if constexpr (same<To, bool>) {
    return x != 0;
  } else if constexpr (is_float<From> && !is_float<To>) {
    return float_to_integer<To>(x);
  } else {
    return (To)x;
  }
}

// As in NumPy, any byte but zero is true: a view can put one in an array of bool.
template <class T> INLINE T load_one(const char* address) {
  return cast<T>(*(const Either<same<T, bool>, u8, T>*)address);
}

template <class T> INLINE T highest() {
  if constexpr (is_complex<T>) return cast<T>(c128{INF, INF});
  else if constexpr (is_float<T>) return (T)INF;
  else if constexpr (is_signed<T>) return (T)(~0ULL >> (65 - 8 * sizeof(T)));
  else return (T)~0ULL;
}

template <class T> INLINE T lowest() {
  if constexpr (is_complex<T>) return cast<T>(c128{-INF, -INF});
  else if constexpr (is_float<T>) return (T)-INF;
  else if constexpr (is_signed<T>) return (T)(-highest<T>() - 1);
  else return 0;
}
