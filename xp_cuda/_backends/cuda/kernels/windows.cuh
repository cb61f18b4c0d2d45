// Reduces a window of any shape. Given: NDIM; RUN, the results of a thread in the interior; and for
// a rank, SORTED, the number of taps that `network` takes, or zero if there is no network.
//
// xp_windows takes the array as flat, so it needs no coordinates, and is wrong wherever the window
// crosses an edge. xp_window_edges then does those elements again.
#include "window_terms.cuh"

struct Tap { i64 offset; Value value; i64 step[NDIM]; };

struct Arguments {
  const Stored* source;
  Out* out;
  const Tap* taps;
  i64 count, rank, border;
  i64 first, end;  // the flat indices whose taps are all within the array's memory
  // The edges are a slab for each axis: near its ends, and away from those of the earlier axes.
  i64 length[NDIM], before[NDIM], inside[NDIM], slab[NDIM];
  f64 fill, divisor;
};

typedef Wrapping<Term> Key;
constexpr Key TOP = (Key)1 << (8 * sizeof(Key) - 1), ONES = ~(Key)0;

// Keys order as their values do, with every NaN last.
INLINE Key key_of(Term x) {
  Key bits;
  memcpy(&bits, &x, sizeof x);
  if (!is_float<Term>) return is_signed<Term> ? bits ^ TOP : bits;
  return x != x ? ONES : bits ^ (bits & TOP ? ONES : TOP);
}

INLINE Term term_with(Key key) {
  key ^= is_float<Term> ? (key & TOP ? TOP : ONES) : is_signed<Term> ? TOP : 0;
  Term x;
  memcpy(&x, &key, sizeof x);
  return x;
}

// Halves the range of keys, and snaps its ends to keys that occur: about log2(count) passes.
template <class Read> INLINE Key bisected(int count, int rank, Read read) {
  Key low = ONES, high = 0;
  for (int k = 0; k < count; ++k) {
    const Key key = key_of(read(k, 0));
    low = key < low ? key : low;
    high = key > high ? key : high;
  }
  while (low < high) {
    const Key middle = low + (high - low) / 2;
    Key below = low, above = high;
    int fewer = 0;
    for (int k = 0; k < count; ++k) {
      const Key key = key_of(read(k, 0));
      fewer += key <= middle;
      below = key <= middle && key > below ? key : below;
      above = key > middle && key < above ? key : above;
    }
    if (fewer >= rank) high = fewer == rank ? above : below;
    if (fewer <= rank + 1) low = fewer == rank + 1 ? below : above;
  }
  return low;
}

// `read(k, r)` gives tap k of result r.
template <int RESULTS, bool IS_EDGE, class Read>
INLINE void reduce_window(const Arguments& a, Out* out, Read read) {
  const int count = a.count, lead = lead_of(count);
  if constexpr (SORTED > 0) {
    Key keys[SORTED + !SORTED];
    constexpr int AT_ONCE = IS_EDGE || !SORTED ? 1 : SORTED;
    _Pragma("unroll AT_ONCE") for (int k = 0; k < SORTED; ++k) keys[k] = key_of(read(k, 0));
    *out = cast<Out>(term_with(network(keys)));
  } else if constexpr (NAME == RANK) {
    *out = cast<Out>(term_with(bisected(count, a.rank, read)));
  } else {
    Total totals[RESULTS];
    UNROLL for (int r = 0; r < RESULTS; ++r) totals[r] = started(operand_of(read(lead, r)), a.taps[lead].value);
    _Pragma("unroll 2") for (int k = 0; k < lead; ++k) {
      UNROLL for (int r = 0; r < RESULTS; ++r) {
        const Operand mirrored = PAIRING ? operand_of(read(count - 1 - k, r)) : Operand{};
        totals[r] = joined(totals[r], operand_of(read(k, r)), mirrored, a.taps[k].value);
      }
    }
    divide(totals, a.divisor);
    const auto value_at = [&](int k) { return a.taps[k].value; };
    UNROLL for (int r = 0; r < RESULTS; ++r) {
      out[r * BLOCK] = cast<Out>(ended(totals[r], count, a.divisor, [&](int k) { return read(k, r); }, value_at));
    }
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK) xp_windows(const Arguments a) {
  // The last block steps back, and repeats some of its neighbour's work, to check no bounds.
  const i64 start = a.first + (i64)blockIdx.x * (BLOCK * RUN), last = a.end - BLOCK * RUN;
  const i64 place = (start < last ? start : last) + threadIdx.x;
  const Stored* const mine = a.source + place;
  reduce_window<RUN, false>(a, a.out + place, [&](int k, int r) {
    return term_of((mine + a.taps[k].offset)[r * BLOCK]);
  });
}

extern "C" __global__ void __launch_bounds__(BLOCK) xp_window_edges(const Arguments a) {
  i64 number = (i64)blockIdx.x * BLOCK + threadIdx.x;
  int slab = 0;
  UNROLL for (int axis = 0; axis < NDIM; ++axis) {
    if (slab == axis && number >= a.slab[axis]) number -= a.slab[axis], ++slab;
  }
  if (slab == NDIM) return;
  i64 at[NDIM], place = 0;
  UNROLL for (int axis = NDIM - 1; axis >= 0; --axis) {
    const i64 inside = a.inside[axis], before = a.before[axis];
    const i64 extent = axis < slab ? inside : a.length[axis] - (axis == slab ? inside : 0);
    at[axis] = number % extent;
    number /= extent;
    at[axis] += axis < slab ? before : axis == slab && at[axis] >= before ? inside : 0;
  }
  UNROLL for (int axis = 0; axis < NDIM; ++axis) place = place * a.length[axis] + at[axis];
  reduce_window<1, true>(a, a.out + place, [&](int k, int) {
    i64 offset = 0;
    UNROLL for (int axis = 0; axis < NDIM; ++axis) {
      i64 p = at[axis] + a.taps[k].step[axis];
      if ((u64)p >= (u64)a.length[axis]) p = folded(p, a.length[axis], a.border);
      if (p < 0) return fill_of(a.fill);
      offset = offset * a.length[axis] + p;
    }
    return term_of(a.source[offset]);
  });
}
