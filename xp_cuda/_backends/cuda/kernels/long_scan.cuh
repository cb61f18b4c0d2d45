// Scans long rows in one pass. A block takes a tile of `span` packets into shared memory, where each
// thread has a run of consecutive elements. It publishes the tile's total, and gets the total of all
// that comes before from three levels of what other blocks have published:
//
//   0. the totals of the earlier tiles in its group of 32;
//   1. the totals of the earlier groups in its section of 32 groups;
//   2. the running total at the end of the previous section.
//
// Which values are merged, and in what order, depends only on the tile's place, so the bits do not
// depend on timing. Tiles are handed out in order, so a block waits only for ones that have started.
#include "running.cuh"

constexpr int LONGEST_RUN = 128 / (sizeof(Target) < 4 ? 4 : sizeof(Target));
constexpr int WARPS = BLOCK / 32, LEVELS = 3, WORDS = sizeof(Words<State>) / 4;

// Starts as zeros. Each word of a total travels with its own mark, so that no fence is needed.
struct Slot { volatile u64 marked[WORDS]; };
constexpr u64 MARK = 1ULL << 32;

// The slots follow it: for each row, one for each tile, then for each whole group and section.
struct Board { u32 next_tile, apart[31]; };

INLINE void publish(Slot& slot, State total) {
  Words<State> words = {};
  memcpy(&words, &total, sizeof total);
  UNROLL for (int i = 0; i < WORDS; ++i) slot.marked[i] = MARK | words.word[i];
}

INLINE State wait_for(const Slot& slot) {
  Words<State> words;
  for (u64 complete = 0; !complete;) {
    complete = MARK;
    UNROLL for (int i = 0; i < WORDS; ++i) {
      const u64 marked = slot.marked[i];
      words.word[i] = (u32)marked;
      complete &= marked;
    }
  }
  State total;
  memcpy(&total, &words, sizeof total);
  return total;
}

// Returns the total of a warp's first `count` values, in order, and sets that of those before this lane.
INLINE State total_of_lanes(State value, u32 count, State& before) {
  State total = before = Reducer::identity();
  _Pragma("unroll 4") for (u32 other = 0; other < count; ++other) {
    if (other == threadIdx.x % 32) before = total;
    total = Reducer::merge(total, from_member(value, other, 32));
  }
  return total;
}

// What precedes a thread's run: in its warp, in its tile, and at each of the levels. Loops over them
// count, since NVRTC does not unroll a range-for, which would put them in local memory.
constexpr int OFFSETS = 2 + LEVELS;
typedef State Offsets[OFFSETS];

#include "scan_runs.cuh"

// One warp reads each level.
INLINE void look_back(Board* board, u32 row, u32 tile, u32 tiles, State total, Offsets& offsets) {
  __shared__ State found[LEVELS];
  const u32 level = threadIdx.x / 32, lane = threadIdx.x % 32;
  Slot* const of_tiles = (Slot*)(board + 1) + (u64)row * (tiles + tiles / 32 + tiles / 1024);
  Slot *const of_groups = of_tiles + tiles, *const of_sections = of_groups + tiles / 32;
  if (threadIdx.x == 0) publish(of_tiles[tile], total);
  if (level < LEVELS) {
    const u32 place = tile >> 5 * level, count = level < 2 ? place % 32 : place > 0;
    const Slot* const slots = level == 0 ? of_tiles : level == 1 ? of_groups : of_sections;
    State unused, earlier = lane < count ? wait_for(slots[place - count + lane]) : Reducer::identity();
    earlier = total_of_lanes(earlier, count, unused);
    if (lane == 0) found[level] = earlier;
    // Before the barrier: a group's total must not wait for the groups before it.
    if (threadIdx.x == 0 && tile % 32 == 31) publish(of_groups[tile / 32], Reducer::merge(earlier, total));
  }
  __syncthreads();
  UNROLL for (int i = 0; i < LEVELS; ++i) offsets[2 + i] = found[i];
  if (threadIdx.x != 0 || tile % 1024 != 1023) return;
  UNROLL for (int i = 0; i < LEVELS; ++i) total = Reducer::merge(found[i], total);
  publish(of_sections[tile / 1024], total);
}

// Sets the offsets within the tile, and returns its total. One warp does the work of all, with a lane
// for each, since a merge takes a warp as long for one lane as for 32.
INLINE State scan_runs(State own, Offsets& offsets) {
  __shared__ State of_threads[WARPS][33], of_warps[WARPS + 1];
  const u32 warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  of_threads[warp][lane] = own;
  __syncthreads();
  if (warp == 0) {
    const State of_warp = lane < WARPS ? offsets_for(of_threads[lane], 32, 1) : Reducer::identity();
    State before;
    const State total = total_of_lanes(of_warp, WARPS, before);
    if (lane <= WARPS) of_warps[lane] = lane < WARPS ? before : total;
  }
  __syncthreads();
  offsets[0] = of_threads[warp][lane];
  offsets[1] = of_warps[warp];
  return of_warps[WARPS];
}

// The gaps put the runs of a warp's threads in different banks.
INLINE u32 padded(u32 element) { return element + element / LONGEST_RUN; }

// Where a thread's packet goes in the turn that starts at packet `first` of the tile.
INLINE u32 packet_place(u32 first) { return padded(threadIdx.x * V) + first / BLOCK * padded(BLOCK * V); }

// Past the end of the row, elements repeat. They come last, so nothing that is stored depends on them.
INLINE void load_tile(const Arguments& a, const Geometry& g, Point point, uindex begin, Target* elements) {
  _Pragma("unroll 1") for (u32 done = 0; done < g.span; done += BLOCK * U) {
    Inputs inputs[U];
    UNROLL for (int u = 0; u < U; ++u) {
      const u32 packet = done + u * BLOCK + threadIdx.x;
      locate<KEPT, NDIM>(g, packet < g.span && begin + packet < g.reduced ? begin + packet : begin, point);
      load(a, g, point, inputs[u]);
    }
    UNROLL for (int u = 0; u < U; ++u) {
      Values values;
      compute(a, inputs[u], values);
      Target* const place = elements + packet_place(done + u * BLOCK);
      UNROLL for (int i = 0; i < V; ++i) place[i] = cast<Target>(values.first.lane[i]);
    }
  }
}

INLINE void store_tile(const Arguments& a, const Geometry& g, Point point, uindex begin, const Target* elements) {
  const uindex left = g.reduced - begin;
  const u32 count = left < g.span ? left : g.span;
  _Pragma("unroll 2") for (u32 done = 0; done + threadIdx.x < count; done += BLOCK) {
    locate<KEPT, NDIM>(g, begin + done + threadIdx.x, point);
    Packet<Target> packet;
    UNROLL for (int i = 0; i < V; ++i) packet.lane[i] = elements[packet_place(done) + i];
    store_packet(a.target + target_offset(g, point), packet, point.lanes(g));
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK) xp_long_scan(const Arguments a, const Geometry g) {
  __shared__ Target elements[BLOCK * (LONGEST_RUN + 1)];
  __shared__ u32 ticket;
  Board* const board = (Board*)a.scratch;  // null if each row is one tile
  if (threadIdx.x == 0) ticket = board ? atomicAdd(&board->next_tile, 1u) : blockIdx.x;
  __syncthreads();
  const u32 tiles = g.splits, row = ticket / tiles, tile = ticket - row * tiles;
  Point origin = {};
  locate<0, KEPT>(g, row, origin);
  load_tile(a, g, origin, tile * g.span, elements);
  __syncthreads();

  const u32 length = g.span / BLOCK * V;
  Run<Reducer> mine{elements + padded(threadIdx.x * length), length};
  const State own = mine.total([&] {
    Point last = origin;
    locate<KEPT, NDIM>(g, g.reduced - 1, last);
    return ((i64)g.reduced - 1 - (i64)tile * g.span) * V + last.lanes(g) - threadIdx.x * length;
  });
  Offsets offsets;
  UNROLL for (int k = 0; k < OFFSETS; ++k) offsets[k] = Reducer::identity();
  const State total = scan_runs(own, offsets);
  if (board) look_back(board, row, tile, tiles, total, offsets);
  UNROLL for (int k = 0; k < OFFSETS; ++k) offsets[k] = Reducer::prepared(offsets[k]);
  mine.accumulate(offsets, own);
  __syncthreads();
  store_tile(a, g, origin, tile * g.span, elements);
}
