// The regularised incomplete gamma and beta functions, and the distributions that they give.
// A small tail is always computed directly, and never as one minus the other.

#include "ops/special_gamma.cuh"

namespace special {

// Each series and fraction is used only where it converges in a fraction of these steps.
constexpr int MOST_STEPS = 500;
constexpr f64 NEGLIGIBLE = 0x1p-56;

INLINE f64 tail_or_rest(f64 tail, bool rest) { return rest ? 1 - tail : tail; }

// a^a exp(-a) / Gamma(a)
__noinline__ f64 peak(f64 a) {
  if (a >= STIRLING_FROM) return sqrt(a / (2 * PI)) * exp(-stirling_error(a));
  return pow(a, a) * exp(-a) / tgamma(a + 1) * a;
}

// m - a - a log(m / a), for m = scale * x. The caller knows the excess m - a more exactly.
__noinline__ f64 deviance(f64 a, f64 scale, f64 x, f64 excess) {
  const f64 d = excess / a;
  if (d > -0.5 && d < 1) {
    // log(1 + d) = 2 atanh(r), whose first term is taken from d exactly.
    const f64 r = d / (2 + d);
    f64 sum = 0;
    UNROLL for (int k = 35; k >= 3; k -= 2) sum = fma(sum, r * r, 2.0 / k);
    return excess * r - a * (r * r * r * sum);
  }
  const f64 m = scale * x, ratio = m / a;
  const bool in_range = fmin(m, ratio) > 1e-300 && ratio < 1e300;
  return excess - a * (in_range ? log(ratio) : log(scale) + log(x) - log(a));
}

struct Link { f64 numerator, denominator; };

// first + n1 / (d1 + n2 / (d2 + ...)), as the sum of the differences of its convergents.
template <class Links> INLINE f64 continued_fraction(f64 first, Links link) {
  Link next = link(1);
  f64 ratio = 1 / next.denominator, step = next.numerator * ratio, sum = first + step;
  for (int k = 2; k < MOST_STEPS && fabs(step) > NEGLIGIBLE * sum; ++k) {
    next = link(k);
    const f64 carried = next.numerator * ratio;
    ratio = 1 / (next.denominator + carried);
    step *= -carried * ratio;
    sum += step;
  }
  return sum;
}

// 1 - exp(leading) (1 + a sum(t(k) / (a + k))), where t(0) = 1 and t(k) = t(k - 1) factor(k).
// For small a the lower tail has this form and is near 1.
template <class Factors> INLINE f64 rest_of_series(f64 a, f64 leading, Factors factor) {
  f64 sum = 0, term = 1;
  for (int k = 1; k < MOST_STEPS && fabs(term) > NEGLIGIBLE * fabs(sum); ++k) {
    term *= factor(k);
    sum += term / (a + k);
  }
  return -expm1(leading) - exp(leading) * a * sum;
}

INLINE bool near_large_peak(f64 n, f64 fall) { return n >= 50 && fall <= n / 8; }

// Temme's uniform expansion of a beta tail, divided by x^a (1 - x)^b / B(a, b). Here p is the mean
// a / (a + b), n = a (1 - p), and p = 0 is the gamma distribution. With t = p + p (1 - p) u, and z
// such that the density falls by exp(-n z^2 / 2), the tail is the integral of exp(-n z^2 / 2) z / u.
// The power series of u(z) follows from u u' = z (1 + (1 - 2p) u - p (1 - p) u^2).
__noinline__ f64 uniform_tail(f64 n, f64 p, f64 fall, bool upper) {
  constexpr int TERMS = 20;
  const f64 z = sqrt(2 * fall / n), skew = upper ? 1 - 2 * p : 2 * p - 1, r = 1 / n;
  f64 u[TERMS], inverse[TERMS];  // the coefficients of u / z and of z / u
  u[0] = inverse[0] = 1;
  f64 square = 1, last_square = 0;  // consecutive coefficients of (u / z)^2
  f64 moment = sqrt(PI / 2 * r) * erfcx(sqrt(fall)), last_moment = 0, power = 1, sum = moment;
  for (int k = 1; k < TERMS; ++k) {
    const f64 next_square = (skew * u[k - 1] - p * (1 - p) * last_square) * 2 / (k + 2);
    f64 known = 0, product = 0;
    for (int i = 1; i < k; ++i) {
      known = fma(u[i], u[k - i], known);
      product = fma(u[i], inverse[k - i], product);
    }
    u[k] = (next_square - known) / 2;
    inverse[k] = -u[k] - product;
    const f64 next_moment = (power + (k - 1) * last_moment) * r;
    sum += inverse[k] * next_moment;
    last_square = square, square = next_square;
    last_moment = moment, moment = next_moment;
    power *= z;
  }
  return sum;
}

__noinline__ f64 incomplete_gamma(f64 a, f64 x, bool upper) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || a == INF))) return NOT_A_NUMBER;
  if (x == 0 || a == INF) return upper;
  if (a == 0 || x == INF) return !upper;
  const f64 excess = x - a;
  if (upper && a < 1 && excess < 1) {
    return rest_of_series(a, a * log(x) - log_rising(1, a), [=](int k) { return -x / k; });
  }
  const f64 fall = deviance(a, 1, x, excess), height = peak(a), decay = exp(-fall);
  if (near_large_peak(a, fall)) {
    return tail_or_rest(height * uniform_tail(a, 0, fall, x > a) * decay, upper != (x > a));
  }
  if (decay == 0) return upper != (x > a);
  if (excess >= 1) {
    const auto link = [=](int k) { return Link{k * (a - k), excess + (2 * k + 1)}; };
    return tail_or_rest(height / continued_fraction(excess + 1, link) * decay, !upper);
  }
  f64 sum = 1, term = 1;
  for (int k = 1; k < MOST_STEPS && term > NEGLIGIBLE * sum; ++k) sum += term *= x / (a + k);
  return tail_or_rest(fmin(height / a * sum * decay, 1.0), upper);
}

// -log(a B(a, b)), which vanishes with a.
INLINE f64 log_normaliser(f64 a, f64 b) {
  return a < 1 ? log_rising(b, a) - log_rising(1, a) : -log(a) - beta(a, b, true);
}

// a - (a + b) x, from the smaller of x and y = 1 - x and without the rounding of a + b.
INLINE f64 shortfall(f64 a, f64 b, f64 x, f64 y) {
  const f64 sum = a + b, lost = fmin(a, b) - (sum - fmax(a, b));
  return x < y ? fma(-sum, x, a) - lost * x : fma(sum, y, -b) + lost * y;
}

// The even part of the fraction for the lower tail. Written in the shortfall, it keeps its digits
// when x is near 1.
INLINE f64 beta_fraction(f64 a, f64 b, f64 x, f64 y, f64 gap) {
  return continued_fraction(a / (a + 1) * (gap + 1), [=](int k) {
    const f64 r = 1 / (a + (2 * k - 1)), shared = (b - k) * x * r * k;
    return Link{(a + (k - 1)) * r * ((a + b + (k - 1)) * x) * shared,
                k + shared + (a + k) / (a + (2 * k + 1)) * (gap + 1 + k * (1 + y))};
  });
}

// For positive, finite a and b. The caller gives y = 1 - x, which it may know better than x.
__noinline__ f64 beta_tail(f64 a, f64 b, f64 x, f64 y, bool upper) {
  if (x == 0 || y == 0) return upper == (x == 0);
  f64 gap = shortfall(a, b, x, y);
  const f64 sum = a + b, n = a / sum * b;
  const f64 fall = deviance(a, sum, x, -gap) + deviance(b, sum, y, gap), decay = exp(-fall);
  const f64 height = peak(fmax(a, b)) / peak(sum) * peak(fmin(a, b));
  if (near_large_peak(n, fall)) {
    return tail_or_rest(height * uniform_tail(n, a / sum, fall, gap < 0) * decay, upper != (gap < 0));
  }
  if (gap < x - y) {  // the fraction converges quickly from the other end
    const f64 old_a = a, old_x = x;
    a = b, b = old_a, x = y, y = old_x, gap = -gap, upper = !upper;
  }
  if (upper && a < 1) {
    const f64 leading = a * (x < y ? log(x) : log1p(-y)) + log_normaliser(a, b);
    return rest_of_series(a, leading, [=](int k) { return (k - b) * x / k; });
  }
  if (decay == 0) return upper;
  const f64 tail = height / beta_fraction(a, b, x, y, gap) * decay;
  return tail_or_rest(tail > 1 ? 1 : tail, upper);
}

INLINE f64 incomplete_beta(f64 a, f64 b, f64 x, bool upper) {
  if (!(a >= 0 && b >= 0 && x >= 0 && x <= 1)) return NOT_A_NUMBER;
  const bool all_at_zero = a == 0 || b == INF, all_at_one = b == 0 || a == INF;
  if (all_at_zero && all_at_one) return NOT_A_NUMBER;
  if (all_at_zero || all_at_one) return upper != (all_at_zero ? x > 0 : x == 1);
  return beta_tail(a, b, x, 1 - x, upper);
}

// A tail at exp(log_x), which is so near 0 that the lower one is x^a / (a B(a, b)).
INLINE f64 power_tail(f64 a, f64 b, f64 log_x, bool upper) {
  const f64 leading = a * log_x + log_normaliser(a, b);
  return upper ? -expm1(leading) : exp(leading);
}

// A tail at the x for which x / (1 - x) = u v / w. That quotient may be out of range.
__noinline__ f64 beta_tail_at_odds(f64 a, f64 b, f64 u, f64 v, f64 w, bool upper) {
  if (v == 0 || v == INF) return upper == (v == 0);
  f64 odds = u / w * v;
  if (!(fmin(odds, u / w) > 1e-300 && odds < 1e300)) {
    const f64 log_odds = log(u) + log(v) - log(w);
    const bool low = log_odds < 0;
    if (fabs(log_odds) > 690) return power_tail(low ? a : b, low ? b : a, -fabs(log_odds), upper == low);
    odds = exp(log_odds);
  }
  return beta_tail(a, b, odds / (1 + odds), 1 / (1 + odds), upper);
}

// Degrees of freedom beyond this change no digit of a result.
constexpr f64 MOST_FREEDOM = 1e100;

INLINE f64 student(f64 df, f64 t) {
  if (!(df > 0) || t != t) return NOT_A_NUMBER;
  df = fmin(df, MOST_FREEDOM);
  return tail_or_rest(beta_tail_at_odds(0.5, df / 2, fabs(t), fabs(t), df, true) / 2, t > 0);
}

INLINE f64 fisher(f64 dfn, f64 dfd, f64 x, bool upper) {
  if (!(dfn > 0 && dfd > 0 && x >= 0)) return NOT_A_NUMBER;
  if ((dfn == INF || dfd == INF) && x < INF) return NOT_A_NUMBER;
  dfn = fmin(dfn, MOST_FREEDOM), dfd = fmin(dfd, MOST_FREEDOM);
  return beta_tail_at_odds(dfn / 2, dfd / 2, dfn, x, dfd, upper);
}

}  // namespace special

GENERIC T op_special_gammainc(T a, T x) { return special::incomplete_gamma(a, x, false); }
GENERIC T op_special_gammaincc(T a, T x) { return special::incomplete_gamma(a, x, true); }
GENERIC T op_special_chdtr(T v, T x) { return special::incomplete_gamma(0.5 * v, 0.5 * x, false); }
GENERIC T op_special_chdtrc(T v, T x) { return special::incomplete_gamma(0.5 * v, 0.5 * x, true); }
GENERIC T op_special_betainc(T a, T b, T x) { return special::incomplete_beta(a, b, x, false); }
GENERIC T op_special_betaincc(T a, T b, T x) { return special::incomplete_beta(a, b, x, true); }
GENERIC T op_special_stdtr(T df, T t) { return special::student(df, t); }
GENERIC T op_special_fdtr(T dfn, T dfd, T x) { return special::fisher(dfn, dfd, x, false); }
GENERIC T op_special_fdtrc(T dfn, T dfd, T x) { return special::fisher(dfn, dfd, x, true); }
