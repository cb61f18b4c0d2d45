// Evaluates a `Spline` of _core/images.py. Given: T, Out and Coordinate, the types; ORDER; AXES, the
// number that are interpolated; NDIM, of the result; MAPPED, whether coordinates are given; FILLS,
// whether the border is constant; and IN_PAIRS, whether pairs of float32 serve away from the edges.
//
// A warp takes a patch of the last two axes, so that its taps are close however it is turned. A
// block takes RUN of its own patches, one below another.
#include "borders.cuh"
#include "twofold.cuh"
#include "paired.cuh"

enum Beyond { EXTEND, FILL, FOLD, CYCLE };

constexpr int TAPS = ORDER + 1, RUN = 4;
constexpr int OUT_OF_REACH = 8;  // elements past an end, from where no tap is inside
constexpr i64 ABSENT = -(1LL << 56);  // an offset that no others can make positive

struct Arguments {
  const char* source;
  Out* out;
  const Coordinate* coordinates;
  i64 border, beyond, size;
  i64 warp_bits, block_bits;  // log2 of the widths of their patches
  i64 shape[NDIM], blocks[NDIM], carried[NDIM];  // the last is the source's stride, if it is kept
  i64 length[AXES], stride[AXES];  // strides are in bytes
  f64 fill, margin, lead[NDIM], offset[AXES], matrix[AXES][NDIM];
  f64 last[AXES], inner_end[AXES];  // the second bounds the coordinates that `value_inside` takes
#if IN_PAIRS
  // `offset` with the margin and the lead; and then `matrix`, `last` and `fill`.
  Pair<f32> start[AXES], step[AXES][NDIM], end[AXES], single_fill;
  Pair<f32> is_exact[AXES];  // 1 if neither pairs nor doubles round the sums of these, or else 0
#endif
};

// For a coordinate outside [0, last]. It gives NaN if the result is to be the fill.
__noinline__ f64 brought_in(f64 x, f64 last, int beyond, int border) {
  if (last == 0) return x * 0;
  if (beyond == CYCLE) return fmod(x, last) + (x < 0 ? last : 0);
  if (border == WRAP) return x < 0 ? fmod(x + 1, last + 1) + last : fmod(x, last + 1);
  const f64 repeats = border == REFLECT, period = 2 * (last + repeats), turn = fmod(fabs(x), period);
  if (x < 0) return turn <= last + repeats ? turn - repeats : period - turn;
  return turn < last + 1 ? turn : period - turn - repeats;
}

// The recurrence of Cox and de Boor, with its divisions put off to the end.
template <class Real> INLINE void weigh(Real t, Real* weights) {
  f64 factorial = 1;
  Real rest = 1;
  weights[0] = 1;
  UNROLL for (int degree = 1; degree <= ORDER; ++degree) {
    factorial *= degree;
    weights[degree] = t * weights[degree - 1];
    UNROLL for (int j = degree - 1; j > 0; --j) {
      weights[j] = (t + (degree - j)) * weights[j - 1] + (j + 1 - t) * weights[j];
    }
    weights[0] = weights[0] * (1 - t);
  }
  UNROLL for (int j = 0; j < ORDER; ++j) {
    Real quotient = weights[j] * (1 / factorial);
    // A division in three operations: the second finds what the first left over.
    if constexpr (ORDER >= 3 && same<Real, f64>) quotient = fma(fma(-quotient, factorial, weights[j]), 1 / factorial, quotient);
    rest = rest - (weights[j] = quotient);
  }
  weights[ORDER] = rest;
}

template <class Offset, class Real = f64> struct Taps { Offset offset[AXES][TAPS]; Real weight[AXES][TAPS]; };

// Each term takes its weights one by one, so that a tie rounds to the integer that SciPy's does.
template <int AXIS, class Offset, class Real, class... Weights>
INLINE void add_taps(const Arguments& a, const Taps<Offset, Real>& taps, Offset offset, Real& total, Weights... so_far) {
  if constexpr (AXIS == AXES) {
    const bool is_absent = FILLS && is_signed<Offset> && (i64)offset < 0;
    const Real element = is_absent ? (Real)a.fill : (Real)load_one<T>(a.source + offset);
    total = total + (element * ... * so_far);
  } else {
    constexpr int AT_ONCE = AXES - AXIS > (TAPS > 4 ? 2 : 3) ? 1 : TAPS;
    _Pragma("unroll AT_ONCE") for (int j = 0; j < TAPS; ++j) {
      add_taps<AXIS + 1>(a, taps, offset + taps.offset[AXIS][j], total, so_far..., taps.weight[AXIS][j]);
    }
  }
}

// For x in [0, 2^32), it returns 2^52 + floor(x), whose low word is that integer. A GPU adds four
// times as fast as it converts.
INLINE f64 biased_floor(f64 x) {
#ifdef __CUDA_ARCH__
  return __dadd_rd(x, 0x1p52);
#else
  return floor(x) + 0x1p52;
#endif
}

// Where every tap is an element, and its offset has 32 bits.
INLINE f64 value_inside(const Arguments& a, const f64* coordinates, u32 base) {
  Taps<u32> taps;
  UNROLL for (int axis = 0; axis < AXES; ++axis) {
    const f64 c = ORDER % 2 ? coordinates[axis] : coordinates[axis] + 0.5, cell = biased_floor(c);
    u64 bits;
    memcpy(&bits, &cell, sizeof bits);
    weigh(c - (cell - 0x1p52), taps.weight[axis]);
    base += ((u32)bits - ORDER / 2) * (u32)a.stride[axis];
    UNROLL for (int j = 0; j < TAPS; ++j) taps.offset[axis][j] = j * (u32)a.stride[axis];
  }
  f64 total = 0;
  add_taps<0>(a, taps, base, total);
  return total;
}

INLINE f64 value_anywhere(const Arguments& a, const f64* coordinates, i64 base) {
  Taps<i64> taps;
  UNROLL for (int axis = 0; axis < AXES; ++axis) {
    const i64 length = a.length[axis];
    const f64 last = a.last[axis];
    f64 c = coordinates[axis];
    if (a.beyond != EXTEND && !(c >= 0 && c <= last)) {
      c = a.beyond == FILL ? NOT_A_NUMBER : brought_in(c, last, a.beyond, a.border);
      if (c != c) return a.fill;
    }
    if (ORDER % 2 == 0) c += 0.5;
    const f64 cell = floor(c);
    const i64 first = (i64)fmin(fmax(cell, (f64)-OUT_OF_REACH), last + (1 + OUT_OF_REACH)) - ORDER / 2;
    weigh(c - cell, taps.weight[axis]);
    UNROLL for (int j = 0; j < TAPS; ++j) {
      const i64 p = (u64)(first + j) < (u64)length ? first + j : folded(first + j, length, a.border);
      taps.offset[axis][j] = p < 0 ? ABSENT : p * a.stride[axis];
    }
  }
  f64 total = 0;
  add_taps<0>(a, taps, base, total);
  return total;
}

#if IN_PAIRS
// It gives up wherever a double's last bits might choose other taps or the fill: near an edge or a knot.
// It also gives up on a value that needs a double's range.
INLINE bool value_in_pairs(const Arguments& a, const f32* index, i64 place, u32 base, f32& value) {
  constexpr f32 DOUBT = 0x1p-16f;
  Taps<u32, Paired> taps;
  bool is_inside = true, is_beyond = false;
  UNROLL for (int axis = 0; axis < AXES; ++axis) {
    Pair<f32> c = a.start[axis];
    if constexpr (MAPPED) c = c + Paired(a.coordinates[axis * a.size + place]).pair;
    UNROLL for (int k = 0; k < (MAPPED ? 0 : NDIM); ++k) c = c + a.step[axis][k] * index[k];
    const f32 near = c.hi + c.lo, last = a.end[axis].hi;
    is_inside &= (near > ORDER / 2 + DOUBT) & (near < last - ORDER / 2 - DOUBT);
    is_beyond |= (near < -DOUBT) | (near > last + DOUBT);
    if (ORDER % 2 == 0) c = c + 0.5f;
    c = exact_sum(c.hi, c.lo);
    const f32 cell = floor(c.hi) - ((floor(c.hi) == c.hi) & (c.lo < 0));
    const Pair<f32> t = exact_sum(c.hi - cell, c.lo);
    const bool is_exact = a.is_exact[axis].hi != 0 && (!MAPPED || ORDER % 2 || same<Coordinate, f32>);
    is_inside &= (t.hi > DOUBT) & (t.hi < 1 - DOUBT) | is_exact & (t.hi == 0);
    weigh(Paired(t), taps.weight[axis]);
    base += ((u32)(i32)cell - ORDER / 2) * (u32)a.stride[axis];
    UNROLL for (int j = 0; j < TAPS; ++j) taps.offset[axis][j] = j * (u32)a.stride[axis];
  }
  value = a.single_fill.hi;
  if (!is_inside) return is_beyond & (a.beyond == FILL);
  Paired total = 0;
  add_taps<0>(a, taps, base, total);
  value = merged<f32>(total.pair);
  return has_its_digits(total.pair);
}
#endif

extern "C" __global__ void __launch_bounds__(BLOCK) xp_spline(const Arguments a) {
  constexpr int ROW = NDIM - 2, COLUMN = NDIM - 1;
  i64 at[NDIM], place = 0, base = 0;
  u32 block = blockIdx.x;
  UNROLL for (int axis = COLUMN; axis > 0; --axis) {
    at[axis] = block % (u32)a.blocks[axis];
    block /= (u32)a.blocks[axis];
  }
  at[0] = block;
  const int narrow = a.warp_bits, wide = a.block_bits, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int x = (warp << narrow | lane & (1 << narrow) - 1) & (1 << wide) - 1;
  const int y = warp >> (wide - narrow) << (5 - narrow) | lane >> narrow, height = BLOCK >> wide;
  at[COLUMN] = (at[COLUMN] << wide) + x;
  at[ROW] = at[ROW] * (RUN * height) + y;
  if (at[COLUMN] >= a.shape[COLUMN]) return;
  f64 index[NDIM];
  UNROLL for (int axis = 0; axis < NDIM; ++axis) {
    place = place * a.shape[axis] + at[axis];
    base += at[axis] * a.carried[axis];
    index[axis] = at[axis];
  }

  const int rows = a.shape[ROW] - at[ROW] < RUN * height ? a.shape[ROW] - at[ROW] : RUN * height;
  // Tells whether `value_inside` can take them.
  const auto locate = [&](int row, f64* coordinates) {
    bool is_inside = true;
    UNROLL for (int axis = 0; axis < AXES; ++axis) {
      f64& c = coordinates[axis] = a.offset[axis];
      if (MAPPED) c = a.coordinates[axis * a.size + place + row * a.shape[COLUMN]];
      UNROLL for (int k = 0; k < (MAPPED ? 0 : NDIM); ++k) {
        c += ((k == ROW ? index[k] + row : index[k]) + a.lead[k]) * a.matrix[axis][k];
      }
      c += a.margin;
      is_inside &= c >= ORDER / 2 && c < a.inner_end[axis];
    }
    return is_inside;
  };
  // With few taps, a thread would only wait for them, unless it loads those of all its results.
  if (!IN_PAIRS && ORDER <= 1 && AXES <= 3 && rows > (RUN - 1) * height) {
    f64 coordinates[RUN][AXES], values[RUN];
    bool are_inside = locate(0, coordinates[0]);
    if (are_inside) {
      UNROLL for (int n = 1; n < RUN; ++n) are_inside &= locate(n * height, coordinates[n]);
    }
    if (are_inside) {
      UNROLL for (int n = 0; n < RUN; ++n) values[n] = value_inside(a, coordinates[n], base + n * height * a.carried[ROW]);
      UNROLL for (int n = 0; n < RUN; ++n) a.out[place + n * height * a.shape[COLUMN]] = values[n];
      return;
    }
  }
  _Pragma("unroll 1") for (int row = 0; row < rows; row += height) {
#if IN_PAIRS
    const i64 own = place + row * a.shape[COLUMN];
    f32 single_index[NDIM], single;
    UNROLL for (int k = 0; k < NDIM; ++k) single_index[k] = (i32)at[k] + (k == ROW) * row;
    if (value_in_pairs(a, single_index, own, base + row * a.carried[ROW], single)) {
      a.out[own] = single;
      continue;
    }
#endif
    f64 coordinates[AXES], value = a.fill;
    if (locate(row, coordinates)) {
      value = value_inside(a, coordinates, base + row * a.carried[ROW]);
    } else {
      bool is_beyond = false;
      UNROLL for (int axis = 0; axis < AXES; ++axis) is_beyond |= coordinates[axis] < 0 || coordinates[axis] > a.last[axis];
      if (!is_beyond || a.beyond != FILL) value = value_anywhere(a, coordinates, base + row * a.carried[ROW]);
    }
    a.out[place + row * a.shape[COLUMN]] = value;
  }
}
