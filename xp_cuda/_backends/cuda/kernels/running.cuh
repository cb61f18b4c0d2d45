// What the scans share. They cut a row into parts within parts, and all keep one rule, so that a sum
// of weights never falls and stands still at a zero, as it does when it is taken in order: an element
// is merged with what precedes it in its smallest part first, and then outwards; and a part's total
// is what its last element has come to by then. Merging the outer offsets first would round otherwise.

typedef Reducer::State State;

INLINE State from_member(State value, u32 member, u32 group) {
  return shuffled(value, [=](u32 word) { return __shfl_sync(~0u, word, member, group); });
}

// Replaces each of some totals, `stride` apart, by the total of those before it. Returns that of all.
INLINE State offsets_for(State* totals, uindex count, u64 stride) {
  State all = Reducer::identity();
  _Pragma("unroll 1") for (uindex done = 0; done < count; done += 8) {
    State batch[8];
    UNROLL for (int u = 0; u < 8; ++u) batch[u] = totals[(done + u < count ? done + u : done) * stride];
    UNROLL for (int u = 0; u < 8; ++u) {
      if (done + u >= count) break;
      totals[(done + u) * stride] = all;
      all = Reducer::merge(all, batch[u]);
    }
  }
  return all;
}

INLINE Target finished(State total) { return cast<Target>(Reducer::finish(total, 1)); }
