// Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and the draws that come straight from it.
// host/random_bits.py reads the same bits in the same way.

namespace philox {

constexpr f64 PI = 3.141592653589793;

template <class T> struct Pair { T first, second; };

// One element's own sequence of blocks. A sampler that rejects a block takes the next turn.
struct Cell {
  i64 position;
  u64 key;
  u32 stream;

  INLINE Pair<u64> bits(u32 turn) const {
    u32 a = (u32)position, b = (u32)((u64)position >> 32), c = turn, d = stream;
    u32 low_key = (u32)key, high_key = (u32)(key >> 32);
    UNROLL for (int round = 0; round < 10; ++round) {
      const u64 from_a = (u64)a * 0xD2511F53u, from_c = (u64)c * 0xCD9E8D57u;
      a = (u32)(from_c >> 32) ^ b ^ low_key;
      b = (u32)from_c;
      c = (u32)(from_a >> 32) ^ d ^ high_key;
      d = (u32)from_a;
      low_key += 0x9E3779B9u;
      high_key += 0xBB67AE85u;
    }
    return {(u64)b << 32 | a, (u64)d << 32 | c};
  }

  // Neither is 0, 1/2 or 1.
  INLINE Pair<f64> uniforms(u32 turn) const {
    const Pair<u64> words = bits(turn);
    return {(f64)(words.first >> 11 | 1) * 0x1p-53, (f64)(words.second >> 11 | 1) * 0x1p-53};
  }

  // By Box and Muller's transform.
  INLINE f64 normal(u32 turn) const {
    const Pair<f64> u = uniforms(turn);
    return sqrt(-2 * log(u.first)) * cos(PI * u.second);
  }
};

}  // namespace philox

INLINE u64 op_random_bits(i64 position, u64 key, u32 stream) {
  return philox::Cell{position, key, stream}.bits(0).first;
}

INLINE f64 op_random_float64(i64 position, u64 key, u32 stream) {
  return (f64)(op_random_bits(position, key, stream) >> 11) * 0x1p-53;
}

INLINE f32 op_random_float32(i64 position, u64 key, u32 stream) {
  return (f32)(u32)(op_random_bits(position, key, stream) >> 40) * 0x1p-24f;
}

INLINE f64 op_random_open(i64 position, u64 key, u32 stream) {
  return philox::Cell{position, key, stream}.uniforms(0).first;
}

INLINE f64 op_random_normal_float64(i64 position, u64 key, u32 stream) {
  return philox::Cell{position, key, stream}.normal(0);
}

// The radius takes a whole word, so that the tails reach as far as in double precision.
INLINE f32 op_random_normal_float32(i64 position, u64 key, u32 stream) {
  const philox::Pair<u64> words = philox::Cell{position, key, stream}.bits(0);
  const f32 u = (f32)(words.first | 1) * 0x1p-64f;
  const f32 v = (f32)((u32)(words.second >> 40) | 1) * 0x1p-24f;
  return sqrtf(-2 * logf(u)) * cosf((f32)philox::PI * v);
}

// Of the uniform that float64 takes. Its last bits count where it is near 1.
INLINE f32 op_random_exponential_float32(i64 position, u64 key, u32 stream) {
  const u64 word = op_random_bits(position, key, stream) >> 11 | 1;
  const bool is_high = word >> 52;
  const f32 distance = (f32)(is_high ? (1ULL << 53) - word : word) * 0x1p-53f;
  return is_high ? -log1pf(-distance) : -logf(distance);
}

// Lemire's multiply-and-reject. Both bounds are included, and are taken modulo 2**64.
INLINE u64 op_random_integer(i64 position, u64 key, u32 stream, u64 low, u64 high) {
  const u64 count = high - low + 1;
  for (u32 turn = 0;; ++turn) {
    const u64 word = philox::Cell{position, key, stream}.bits(turn).first, rest = word * count;
    if (count == 0) return low + word;
    if (rest >= count || rest >= (0 - count) % count) return low + __umul64hi(word, count);
  }
}
