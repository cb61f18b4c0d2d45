// Each thread takes U packets, a block apart. All loads come before any store, so that an output
// may be one of the inputs.

extern "C" __global__ void __launch_bounds__(BLOCK) xp_map(const Arguments a, const Geometry g) {
  const uindex first = (uindex)blockIdx.x * (BLOCK * U) + threadIdx.x;
  if (first >= g.kept) return;
  Point points[U];
  Inputs inputs[U];
  Values values[U];
  UNROLL for (int u = 0; u < U; ++u) {
    // Repeating the first packet, instead of branching, keeps the loads in flight together.
    locate<0, NDIM>(g, first + u * BLOCK < g.kept ? first + u * BLOCK : first, points[u]);
    load(a, g, points[u], inputs[u]);
  }
  UNROLL for (int u = 0; u < U; ++u) compute(a, inputs[u], values[u]);
  UNROLL for (int u = 0; u < U; ++u) {
    if (first + u * BLOCK < g.kept) store(a, g, points[u], values[u]);
  }
}
