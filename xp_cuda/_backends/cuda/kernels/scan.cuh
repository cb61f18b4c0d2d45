// Scans of short rows, and of columns. A group of up to 32 threads runs along one row. One thread
// runs down one segment of a packet of columns. Several segments take up to four launches:
//
//   1. with no target, each segment's total goes to `scratch`;
//   2. with `extra` at 1, each becomes the total of those before it in its band, and the bands' own
//      totals follow them;
//   3. with `extra` at 2, the same is done to those, if there are several;
//   4. with a target, the elements are scanned.
#include "running.cuh"
#include "scan_columns.cuh"

constexpr int BAND = 256;  // segments; the same in scans.py

// Turns a group's consecutive packets into running totals, and advances the carry past them.
INLINE void scan_group(State (&x)[V], State& carry, u32 member, u32 group) {
  if (group == 1) {  // one after another, which gives NumPy's bits
    UNROLL for (int i = 0; i < V; ++i) carry = x[i] = Reducer::merge(carry, x[i]);
    return;
  }
  UNROLL for (int i = 1; i < V; ++i) x[i] = Reducer::merge(x[i - 1], x[i]);
  _Pragma("unroll 1") for (u32 half = 1; half < group; half <<= 1) {
    const State lower = from_member(x[V - 1], half - 1, 2 * half);
    UNROLL for (int i = 0; i < V; ++i) x[i] = member & half ? Reducer::merge(lower, x[i]) : x[i];
  }
  UNROLL for (int i = 0; i < V; ++i) x[i] = Reducer::merge(carry, x[i]);
  carry = from_member(x[V - 1], group - 1, group);
}

// A thread has one column of one band.
INLINE void scan_totals(State* of_segments, State* of_bands, const Geometry& g, bool among_bands) {
  const uindex columns = g.kept * V, bands = (g.splits + BAND - 1) / BAND;
  const uindex unit = (uindex)blockIdx.x * BLOCK + threadIdx.x, band = unit / columns, column = unit % columns;
  if (band >= (among_bands ? 1 : bands)) return;
  const uindex left = g.splits - band * BAND, count = among_bands ? bands : left < BAND ? left : BAND;
  State* const first = among_bands ? of_bands : of_segments + (u64)band * BAND * columns;
  const State all = offsets_for(first + column, count, columns);
  if (!among_bands) of_bands[unit] = all;
}

INLINE void emit(const Arguments& a, const Geometry& g, const Point& point, const State (&totals)[V]) {
  Packet<Target> packet;
  UNROLL for (int i = 0; i < V; ++i) packet.lane[i] = finished(totals[i]);
  store_packet(a.target + target_offset(g, point), packet, point.lanes(g));
}

extern "C" __global__ void __launch_bounds__(BLOCK) xp_scan(const Arguments a, const Geometry g) {
  const u32 group = 1u << g.group_bits, member = threadIdx.x & (group - 1);
  const uindex unit = (uindex)blockIdx.x * (BLOCK >> g.group_bits) + (threadIdx.x >> g.group_bits);
  const uindex segment = unit / g.kept, k = unit - segment * g.kept;
  const bool active = segment < g.splits, totals_only = !LANES_ARE_REDUCED && a.target == nullptr;
  const uindex begin = active ? segment * g.span : 0, end = active ? g.reduced : 0;
  State *const of_segments = (State*)a.scratch, *const of_bands = of_segments + (u64)g.splits * g.kept * V;
  if constexpr (!LANES_ARE_REDUCED) {
    if (a.extra) return scan_totals(of_segments, of_bands, g, (u64)a.extra == 2);
  }

  const int levels = (g.splits > 1) + (g.splits > BAND);
  Column<Reducer> columns[V];
  State carry = Reducer::identity(), in_band[V], before_band[V];
  UNROLL for (int i = 0; i < OUTPUTS_PER_THREAD; ++i) {
    const bool placed = !LANES_ARE_REDUCED && active && !totals_only;
    in_band[i] = placed && segment > 0 ? of_segments[unit * V + i] : carry;
    before_band[i] = placed && segment >= BAND ? of_bands[(segment / BAND * g.kept + k) * V + i] : carry;
  }
  Point origin = {};
  locate<0, KEPT>(g, k, origin);

  // Every thread makes the same number of turns, because each takes part in the shuffles.
  for (uindex done = 0; done < g.span; done += group * U) {
    const uindex r = begin + done + member;
    Point points[U];
    Inputs inputs[U];
    UNROLL for (int u = 0; u < U; ++u) {
      points[u] = origin;
      locate<KEPT, NDIM>(g, r + u * group < end ? r + u * group : 0, points[u]);
      load(a, g, points[u], inputs[u]);
    }
    UNROLL for (int u = 0; u < U; ++u) {
      const bool live = r + u * group < end;
      Values values;
      compute(a, inputs[u], values);
      State x[V];
      if constexpr (LANES_ARE_REDUCED) {
        UNROLL for (int i = 0; i < V; ++i) {
          x[i] = live && i < points[u].lanes(g) ? Reducer::lift(values.first.lane[i]) : Reducer::identity();
        }
        scan_group(x, carry, member, group);
      } else {
        // What is not live comes after the last term, so nothing that is stored depends on it.
        UNROLL for (int i = 0; i < V; ++i) {
          columns[i].take(values.first.lane[i]);
          x[i] = columns[i].after(in_band[i], before_band[i], totals_only ? 0 : levels);
        }
      }
      if (live && !totals_only) emit(a, g, points[u], x);
    }
  }

  if (!totals_only || !active) return;
  UNROLL for (int i = 0; i < OUTPUTS_PER_THREAD; ++i) of_segments[unit * V + i] = columns[i].total;
}
