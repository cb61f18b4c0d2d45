// Runs a cascade of recursive filters, in transposed direct form II, along chunks of lines.
// Given: T, of the coefficients and the states; In and Out; SECTIONS, and the ORDER of each; and IN_PAIRS,
// whether pairs of float32 take the place of doubles. If FUSED is defined, elements.cuh gives the elements.
#include "paired.cuh"

typedef Either<IN_PAIRS, Either<is_complex<T>, Complex<Paired>, Paired>, T> Value;

INLINE Paired op_add(Paired a, Paired b) { return a + b; }
INLINE Paired op_subtract(Paired a, Paired b) { return a - b; }
INLINE Paired op_multiply(Paired a, Paired b) { return a * b; }

// Not by `split`, since a state decays through the subnormals.
template <class X> INLINE Paired paired(X x) { return same<X, f32> ? Pair<f32>{(f32)x, 0} : pair_of<f32>(x); }
template <class X> INLINE Complex<Paired> paired(Complex<X> z) { return {paired(z.re), paired(z.im)}; }

template <class X> INLINE Value value_of(X x) {
  if constexpr (!IN_PAIRS) return cast<T>(x);
  else if constexpr (same<X, T>) return paired(x);
  else return paired(cast<Out>(x));
}

// What is fed back would otherwise gather in the low part.
template <class X> INLINE X settled(X x) { return x; }
INLINE Paired settled(Paired x) { return isfinite(x.pair.lo) ? tidied(x.pair) : Pair<f32>{x.pair.hi, 0}; }
INLINE Complex<Paired> settled(Complex<Paired> z) { return {settled(z.re), settled(z.im)}; }

template <class To, class X> INLINE To stored_as(X x) { return cast<To>(x); }
template <class To> INLINE To stored_as(Paired x) { return isfinite(x.pair.lo) ? (To)x.pair.hi + x.pair.lo : x.pair.hi; }
template <class To> INLINE To stored_as(Complex<Paired> z) {
  return {stored_as<decltype(To::re)>(z.re), stored_as<decltype(To::re)>(z.im)};
}

struct Lines {  // of shape (outer, length, inner), in bytes; but in elements for an expression
  i64 first, outer, step, inner;
};

#ifdef FUSED
constexpr int UNIT = 1;
#else
constexpr int UNIT = sizeof(In);
struct Arguments { const char* start; };
typedef In Inputs;
INLINE Inputs inputs_at(const Arguments& source, i64 place) { return load_one<In>(source.start + place); }
INLINE In element_from(const Arguments&, Inputs in) { return in; }
#endif

struct Cascade {
  Lines x, out;  // with no output, only the states are wanted
  const T* sections;
  T* states;
  i64 length, inner, chunk, chunks, tasks;
};

constexpr int STEPS = 128 / sizeof(T);  // that a thread takes between two loads of the tile
constexpr int STATES = SECTIONS * ORDER, COEFFICIENTS = SECTIONS * 2 * (ORDER + 1);

// Calls `move(task, step)` for each place in the tile, with neighbouring threads close in memory.
template <class Move> INLINE void over_tile(i64 step, i64 itemsize, Move move) {
  const bool along = (step < 0 ? -step : step) < 8 * itemsize;
  UNROLL for (int k = 0; k < STEPS; ++k) {
    const int place = k * BLOCK + threadIdx.x;
    move(along ? place / STEPS : threadIdx.x, along ? place % STEPS : k, k);
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK) xp_recur(const Arguments source, const Cascade a) {
  __shared__ Value tile[BLOCK][STEPS + 1], coefficients[COEFFICIENTS];
  __shared__ i64 sources[BLOCK], targets[BLOCK], counts[BLOCK];
  const i64 task = (i64)blockIdx.x * BLOCK + threadIdx.x;
  const i64 piece = task / a.inner, column = task - piece * a.inner;
  const i64 line = piece / a.chunks, begin = (piece - line * a.chunks) * a.chunk;
  const i64 count = task >= a.tasks ? 0 : a.length - begin < a.chunk ? a.length - begin : a.chunk;
  sources[threadIdx.x] = line * a.x.outer + begin * a.x.step + column * a.x.inner;
  targets[threadIdx.x] = line * a.out.outer + begin * a.out.step + column * a.out.inner;
  counts[threadIdx.x] = count;
  if (threadIdx.x < COEFFICIENTS) coefficients[threadIdx.x] = value_of(a.sections[threadIdx.x]);
  Value state[STATES];
  UNROLL for (int k = 0; k < STATES; ++k) state[k] = value_of(count ? a.states[task * STATES + k] : cast<T>(0));

  for (i64 done = 0; done < a.chunk; done += STEPS) {
    __syncthreads();
    Inputs loaded[STEPS];  // all at once, so that the loads overlap
    over_tile(a.x.step, UNIT, [&](int row, int step, int k) {
      const i64 place = a.x.first + sources[row] + (done + step) * a.x.step;
      loaded[k] = done + step < counts[row] ? inputs_at(source, place) : Inputs{};
    });
    over_tile(a.x.step, UNIT, [&](int row, int step, int k) {
      tile[row][step] = value_of(element_from(source, loaded[k]));
    });
    __syncthreads();
    const int steps = count - done < STEPS ? (count < done ? 0 : count - done) : STEPS;
    _Pragma("unroll 1") for (int step = 0; step < steps; ++step) {
      Value value = tile[threadIdx.x][step];
      UNROLL for (int section = 0; section < SECTIONS; ++section) {
        const Value *forward = coefficients + section * 2 * (ORDER + 1), *back = forward + ORDER + 1;
        Value* z = state + section * ORDER;
        const Value result = settled(op_add(z[0], op_multiply(forward[0], value)));
        UNROLL for (int k = 1; k <= ORDER; ++k) {
          const Value fed = op_multiply(forward[k], value);
          z[k - 1] = op_subtract(k < ORDER ? op_add(z[k], fed) : fed, op_multiply(back[k], result));
        }
        value = result;
      }
      tile[threadIdx.x][step] = value;
    }
    if (!a.out.first) continue;
    __syncthreads();
    over_tile(a.out.step, sizeof(Out), [&](int row, int step, int) {
      char* address = (char*)a.out.first + targets[row] + (done + step) * a.out.step;
      if (done + step < counts[row]) *(Out*)address = stored_as<Out>(tile[row][step]);
    });
  }
  if (count) UNROLL for (int k = 0; k < STATES; ++k) a.states[task * STATES + k] = stored_as<T>(state[k]);
}
