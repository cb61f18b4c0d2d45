// A map for operands that disagree on which axis is fastest. A block takes a 32 x 32 tile of the last
// two axes, and a warp 8 x 4 of it at a time, so that both directions use whole memory sectors.

extern "C" __global__ void __launch_bounds__(BLOCK) xp_tiles(const Arguments a, const Geometry g) {
  constexpr int ROW = NDIM - 2, COLUMN = NDIM - 1;
  const u32 warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  Point first;
  locate<0, NDIM>(g, blockIdx.x, first);
  first.at[COLUMN] = first.at[COLUMN] * 32 + warp % 4 * 8 + lane % 8;
  first.at[ROW] = first.at[ROW] * 32 + warp / 4 * 16 + lane / 8;
  if (first.at[COLUMN] >= g.lane_extent || first.at[ROW] >= g.span) return;
  Point points[U];
  Inputs inputs[U];
  Values values[U];
  UNROLL for (int u = 0; u < U; ++u) {
    points[u] = first;
    if (first.at[ROW] + 4 * u < g.span) points[u].at[ROW] += 4 * u;
    load(a, g, points[u], inputs[u]);
  }
  UNROLL for (int u = 0; u < U; ++u) compute(a, inputs[u], values[u]);
  UNROLL for (int u = 0; u < U; ++u) {
    if (first.at[ROW] + 4 * u < g.span) store(a, g, points[u], values[u]);
  }
}
