// Samplers of counts, mirrored by host/random_samplers.py.
// Each test is written so that NaN passes it: no parameter can make a loop endless.
#include "ops/random.cuh"

namespace philox {

constexpr f64 SEARCH_BELOW = 10;  // the mean up to which adding up probabilities is quicker

// The log of a Poisson probability, with the large terms of Stirling's series cancelled by hand.
// Binomial and hypergeometric probabilities are proportional to products of these.
static __noinline__ f64 log_poisson(f64 k, f64 mean) {
  if (k < 16) {
    f64 factorial = 1;
    for (int i = 2; i <= k; ++i) factorial *= i;
    return k * log(mean) - mean - log(factorial);
  }
  const f64 gap = k - mean, r = 1 / (k * k);
  const f64 series = (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r / 1680))) / k;
  return gap - k * log1p(gap / mean) - log(2 * PI * k) / 2 - series;
}

// Inversion, where P(0) is `mass` and P(k + 1) / P(k) is (rate - decay * k) / (k + 1).
INLINE f64 search(Cell cell, f64 mass, f64 rate, f64 decay, f64 last) {
  f64 u = cell.uniforms(0).first, k = 0;
  for (; u > mass && mass > 0x1p-56 && k < last; ++k) {
    u -= mass;
    mass *= (rate - decay * k) / (k + 1);
  }
  return k;
}

// Stadlober's ratio of uniforms, whose one hat covers all three of these distributions.
template <class LogMass>
INLINE f64 ratio_of_uniforms(Cell cell, f64 mean, f64 variance, f64 mode, f64 last, LogMass log_mass) {
  const f64 width = 1.7155277699214135 * sqrt(variance + 0.5) + 0.8989161620588988;
  const f64 peak = log_mass(mode);
  for (u32 turn = 0;; ++turn) {
    const Pair<f64> u = cell.uniforms(turn);
    const f64 k = floor(mean + 0.5 + width * (u.second - 0.5) / u.first);
    if (!(k < 0 || k > last || 2 * log(u.first) > log_mass(k) - peak)) return k;
  }
}

static __noinline__ f64 poisson(Cell cell, f64 mean) {
  if (mean < SEARCH_BELOW) return search(cell, exp(-mean), mean, 0, INF);
  if (mean == INF) return mean;
  return ratio_of_uniforms(cell, mean, mean, floor(mean), INF,
                           [=](f64 k) { return log_poisson(k, mean); });
}

// For p up to 1/2.
static __noinline__ f64 binomial(Cell cell, f64 n, f64 p) {
  const f64 mean = n * p, odds = p / (1 - p);
  if (mean < SEARCH_BELOW) return search(cell, exp(n * log1p(-p)), n * odds, odds, n);
  return ratio_of_uniforms(cell, mean, mean * (1 - p), floor((n + 1) * p), n, [=](f64 k) {
    return log_poisson(k, mean) + log_poisson(n - k, n - mean);
  });
}

// For `good` and `sample` up to half of the total.
static __noinline__ f64 hypergeometric(Cell cell, f64 good, f64 sample, f64 total) {
  if (good == 0 || sample == 0) return 0;
  const f64 bad = total - good, share = sample / total, mean = good * share;
  const f64 variance = mean * (bad / total) * (total - sample) / (total - 1);
  const f64 mode = floor((sample + 1) * (good + 1) / (total + 2));
  return ratio_of_uniforms(cell, mean, variance, mode, fmin(good, sample), [=](f64 k) {
    return log_poisson(k, mean) + log_poisson(good - k, good - mean) +
           log_poisson(sample - k, bad * share) + log_poisson(bad - sample + k, bad - bad * share);
  });
}

// Devroye's rejection from a Pareto variate, which is cut off where int64 ends.
static __noinline__ f64 zipf(Cell cell, f64 a) {
  const f64 slope = 1 - a, reach = expm1(slope * log(0x1p63)), at_one = expm1(slope * log(2.0));
  for (u32 turn = 0;; ++turn) {
    const Pair<f64> u = cell.uniforms(turn);
    const f64 k = floor(exp(log1p(u.first * reach) / slope));
    if (!(k >= 0x1p63 || u.second * k * expm1(slope * log1p(1 / k)) < at_one)) return k;
  }
}

}  // namespace philox

INLINE f64 op_random_poisson(i64 position, u64 key, u32 stream, f64 mean) {
  return philox::poisson({position, key, stream}, mean);
}

INLINE i64 op_random_binomial(i64 position, u64 key, u32 stream, i64 n, f64 p) {
  const i64 k = (i64)philox::binomial({position, key, stream}, (f64)n, p > 0.5 ? 1 - p : p);
  return p > 0.5 ? n - k : k;
}

INLINE i64 op_random_hypergeometric(i64 position, u64 key, u32 stream, i64 good, i64 bad, i64 sample) {
  const i64 total = good + bad, fewer = good > bad ? bad : good;
  const i64 drawn = sample > total - sample ? total - sample : sample;
  i64 k = (i64)philox::hypergeometric({position, key, stream}, (f64)fewer, (f64)drawn, (f64)total);
  if (good > bad) k = drawn - k;
  return drawn < sample ? good - k : k;
}

INLINE f64 op_random_zipf(i64 position, u64 key, u32 stream, f64 a) {
  return philox::zipf({position, key, stream}, a);
}
