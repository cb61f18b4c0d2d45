// Reduces a window that lies along the middle axis of (outer, length, inner), and is no longer than
// that axis. Given: MOST_TAPS; TAPS, their number, or zero for any; and ACROSS, whether `inner` is
// wide enough for a warp to read across.
// If FUSED is defined, elements.cuh gives the elements.
//
// The axis is cut into segments. A block puts 32 of them in shared memory, each with its halo, and
// a lane then slides along one, with RUN results and the elements that they share in registers.
#include "window_terms.cuh"

constexpr int RUN = 8, SEGMENT = RUN * BLOCK / 32, PITCH = 33;
constexpr int SPAN = SEGMENT + (TAPS ? TAPS : MOST_TAPS) - 1, AT_ONCE = TAPS ? TAPS : 4;
constexpr int LOADS = !TAPS ? 12 : ACROSS ? (SPAN + 7) / 8 : (SPAN + 31) / 32 * 4;

struct Lines {
  Out* out;
  i64 length, inner, cuts, segments, count, before, border;
  f64 fill, divisor;
  Value values[MOST_TAPS];
};

struct Segment {
  i64 line;  // the offset of the whole line's first element
  int start;  // along it: its end, if there is no such segment
};

// In one multiply-add.
template <class E> INLINE E* along(E* line, u32 place, u32 inner) {
  return (E*)((char*)line + (u64)place * (inner * (u32)sizeof(E)));
}

#ifdef FUSED
typedef i64 Line;
INLINE Line line_at(const Arguments&, i64 offset) { return offset; }
INLINE Inputs inputs_at(const Arguments& source, Line line, u32 place, u32 inner) {
  return inputs_at(source, line + (u64)place * inner);
}
INLINE Term term_from(const Arguments& source, const Inputs& in) { return element_from(source, in); }
#else
struct Arguments { const Stored* first; };
typedef const Stored* Line;
typedef Stored Inputs;
INLINE Line line_at(const Arguments& source, i64 offset) { return source.first + offset; }
INLINE Inputs inputs_at(const Arguments&, Line line, u32 place, u32 inner) { return *along(line, place, inner); }
INLINE Term term_from(const Arguments&, Inputs in) { return term_of(in); }
#endif

INLINE Segment segment_in_lane(Segment own, int lane) {
  return {__shfl_sync(~0u, own.line, lane, 32), __shfl_sync(~0u, own.start, lane, 32)};
}

// A thread moves elements of four segments in turn, which are all its own if ACROSS.
INLINE int row(int n) { return ACROSS ? threadIdx.x / 32 + 8 * n : threadIdx.x % 32 + 32 * (n / 4); }
constexpr int last_row(int n) { return ACROSS ? 7 + 8 * n : 31 + 32 * (n / 4); }
INLINE int column(int n) { return ACROSS ? threadIdx.x % 32 : threadIdx.x / 32 * 4 + n % 4; }

// One fold is enough: p becomes `low + slope * p` before the line, and `high + slope * p` after.
// Whatever is still outside is not used, and any element will do for it.
template <bool FOLDS>
INLINE void fetch(const Arguments& source, const Lines& a, const Segment* moved, int span, Term* tile) {
  const int border = a.border, length = a.length;
  const int slope = border == WRAP ? 1 : border == NEAREST ? 0 : -1;
  const int low = border == WRAP ? length : -(border == REFLECT);
  const int high = slope > 0 ? -length : slope ? 2 * length - 2 - low : length - 1;
  const u32 last = length - 1, last_unfilled = border == CONSTANT ? last : ~0u;
  Line lines[4];
  UNROLL for (int n = 0; n < 4; ++n) lines[n] = line_at(source, moved[n].line);
  _Pragma("unroll 1") for (int top = 0; top < span; top += 8 * LOADS) {
    // Past the span, the last element is read again, which costs less than a branch.
    const auto is_needed = [&](int n) { return (TAPS && last_row(n) < SPAN) || top + row(n) < span; };
    const auto place = [&](int n) {
      return moved[n % 4].start - (int)a.before + (is_needed(n) ? top + row(n) : span - 1);
    };
    Inputs loaded[LOADS];
    UNROLL for (int n = 0; n < LOADS; ++n) {
      const int p = place(n);
      const u32 q = !FOLDS || (u32)p <= last ? p : (p < 0 ? low : high) + slope * p;
      loaded[n] = inputs_at(source, lines[n % 4], FOLDS && q > last ? last : q, a.inner);
    }
    UNROLL for (int n = 0; n < LOADS; ++n) {
      const Term term = FOLDS && (u32)place(n) > last_unfilled ? fill_of(a.fill) : term_from(source, loaded[n]);
      if (is_needed(n)) tile[(top + row(n)) * PITCH + column(n)] = term;
    }
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK, TAPS && TAPS <= 33 ? 4 : 3) xp_window_lines(const Arguments source, const Lines a) {
  __shared__ union { Term terms[SPAN * PITCH]; Result results[SEGMENT * PITCH]; } tile;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int length = a.length, inner = a.inner, count = TAPS ? TAPS : a.count, span = SEGMENT + count - 1;
  const u32 number = blockIdx.x * 32 + lane, cut = number / (u32)inner, outer = cut / (u32)a.cuts;
  const Segment own = {
    number < a.segments ? (i64)outer * length * inner + (number - cut * inner) : 0,
    number < a.segments ? (int)(cut - outer * (u32)a.cuts) * SEGMENT : length,
  };
  Segment moved[4];
  bool folds = false;
  UNROLL for (int n = 0; n < 4; ++n) {
    moved[n] = ACROSS ? own : segment_in_lane(own, column(n));
    const int first = moved[n].start - (int)a.before;
    folds |= first < 0 || first + span > length;
  }
  if (folds) fetch<true>(source, a, moved, span, tile.terms);
  else fetch<false>(source, a, moved, span, tile.terms);
  __syncthreads();

  const int mine = warp * RUN * PITCH + lane, lead = lead_of(count);
  const auto operand_at = [&](int k) { return operand_of(tile.terms[mine + k * PITCH]); };
  Total totals[RUN];
  Result results[RUN];
  Operand early[RUN], late[RUN] = {};
  UNROLL for (int r = 0; r < RUN; ++r) totals[r] = started(operand_at(lead + r), a.values[lead]);
  UNROLL for (int r = 0; r < RUN - 1; ++r) {
    early[r + 1] = operand_at(r);
    if (PAIRING) late[r] = operand_at(count + r);
  }
  _Pragma("unroll AT_ONCE") for (int k = 0; k < lead; ++k) {
    UNROLL for (int r = 1; r < RUN; ++r) early[r - 1] = early[r], late[RUN - r] = late[RUN - 1 - r];
    early[RUN - 1] = operand_at(k + RUN - 1);
    if (PAIRING) late[0] = operand_at(count - 1 - k);
    UNROLL for (int r = 0; r < RUN; ++r) totals[r] = joined(totals[r], early[r], late[r], a.values[k]);
  }

  divide(totals, a.divisor);
  UNROLL for (int r = 0; r < RUN; ++r) {
    const auto term_at = [&](int k) { return tile.terms[mine + (k + r) * PITCH]; };
    results[r] = ended(totals[r], count, a.divisor, term_at, [&](int k) { return a.values[k]; });
  }
  if (!ACROSS) {
    __syncthreads();
    UNROLL for (int r = 0; r < RUN; ++r) tile.results[mine + r * PITCH] = results[r];
    __syncthreads();
    UNROLL for (int n = 0; n < RUN; ++n) results[n] = tile.results[row(n) * PITCH + column(n)];
  }
  Out* lines[4];
  UNROLL for (int n = 0; n < 4; ++n) lines[n] = a.out + moved[n].line;
  UNROLL for (int n = 0; n < RUN; ++n) {
    const int p = moved[n % 4].start + (ACROSS ? warp * RUN + n : row(n));
    if (p < length) *along(lines[n % 4], p, inner) = cast<Out>(results[n]);
  }
}
