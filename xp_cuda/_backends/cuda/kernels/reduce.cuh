// Each member takes U packets at a turn, in the runs of _engine/order.pxi, and their lanes in order.
#include "joining.cuh"

typedef Reducer::State State;

// The grid has four blocks for a multiprocessor. Unless told, the compiler makes room for six of a small
// state, with too few registers to keep 16 loads in flight. Zero leaves the choice to it.
constexpr int LEAST_BLOCKS = U == 16 && sizeof(Inputs) == 4 && sizeof(State) <= 48 ? 4 : 0;

extern "C" __global__ void __launch_bounds__(BLOCK, LEAST_BLOCKS) xp_reduce(const Arguments a, const Geometry g) {
  const Seat seat = seat_for(g.group_bits, LANES_ARE_REDUCED);
  const u32 group = seat.group;
  const bool active = seat.k < g.kept;

  State states[OUTPUTS_PER_THREAD];
  UNROLL for (State& state : states) state = Reducer::identity();
  Point origin = {};
  locate<0, KEPT>(g, active ? seat.k : 0, origin);

  const uindex end = active ? g.reduced : 0;
  const u32 members = g.splits * group;
  uindex r = (blockIdx.y * group + seat.member) * RUN;
  const auto packet = [&](int u) { return r + u / RUN * RUN * members + u % RUN; };
  const auto take_turn = [&](const bool is_full) __attribute__((always_inline)) {
    Point points[U];
    Inputs inputs[U];
    UNROLL for (int u = 0; u < U; ++u) {
      points[u] = origin;
      locate<KEPT, NDIM>(g, is_full || packet(u) < end ? packet(u) : r, points[u]);
      load(a, g, points[u], inputs[u]);
    }
    // No branch past a repeated packet: each load would be moved down to its use, and wait there.
    UNROLL for (int u = 0; u < U; ++u) {
      const bool is_new = is_full || packet(u) < end;
      Values values;
      compute(a, inputs[u], values);
      if (is_new) store(a, g, points[u], values);
      UNROLL for (int i = 0; i < V; ++i) {
        State& state = states[LANES_ARE_REDUCED ? 0 : i];
        const State next = Reducer::step(state, values.first.lane[i], (sindex)values.second.lane[i]);
        state = is_new && (!LANES_ARE_REDUCED || i < points[u].lanes(g)) ? next : state;
      }
    }
  };
  // Choosing between two large states costs more than a step does.
  if constexpr (sizeof(State) > 16 && U > 1) for (; packet(U - 1) < end; r += members * U) take_turn(true);
  for (; r < end; r += members * U) take_turn(false);

  // Not an array of State, since a shared variable cannot have a constructor.
  __shared__ Chunk<16> room[BLOCK * ((sizeof(State) + 15) / 16)];
  if (!join<Reducer>(states, seat, g.kept, g.splits, (State*)room, a.scratch, (u32*)a.extra)) return;
  const int lanes = LANES_ARE_REDUCED ? 1 : origin.lanes(g);
  UNROLL for (int i = 0; i < OUTPUTS_PER_THREAD; ++i) {
    if (i >= lanes) break;
    PUT_RESULT(states[i], origin);
    ++origin.at[LANE_AXIS];
  }
}
