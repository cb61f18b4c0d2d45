"""Stacking, splitting, resizing and padding."""

from tests.differential.case import Case

CASES = [
    Case("np.atleast_1d(a), np.atleast_2d(a, i), np.atleast_3d(a, i, 1)"),
    Case("np.hstack([a, b]), np.vstack((a, b)), np.dstack([a, b]), np.column_stack([a, b])"),
    Case(
        "np.hstack([a, b], dtype='float32'), np.vstack([a], dtype=bool, casting='unsafe')",
        kinds="f",
    ),
    Case("np.block([[a, b], [b, a]]), np.block([a, b]), np.block(a), np.block([[[i, 1]]])"),
    Case("np.split(a, [1, -1, 9]), np.split(a, i, -1), np.array_split(a, 4, axis=-1)"),
    Case("np.split(a, 2), np.hsplit(a, 2)"),
    Case("np.vsplit(a, [1]), np.dsplit(a[None], [2])"),
    Case("np.fliplr(a), np.flipud(a), [np.rot90(a, k, (-1, 0)) for k in range(-1, 4)]"),
    Case("np.rollaxis(a, -1), np.rollaxis(a, 0, a.ndim), np.rollaxis(a, 0, -1)"),
    Case("np.append(a, i), np.append(a, 1)"),
    Case("np.append(a, b, axis=0)"),
    Case("np.insert(a, 0, 1), np.insert(a, -1, b.ravel()), np.insert(a, i, [1, 0, 1])"),
    Case("np.insert(a, 1, b[0], 0), np.insert(a, [1], b[..., :2], -1)", kinds="f"),
    Case("np.insert(a, i[0], b[..., 0], axis=-1), np.insert(a, [], 1, 0)", kinds="f"),
    Case("np.insert(a, slice(0, None, 2), 7, -1), np.insert(a, i == 0, 7, 0)", kinds="f"),
    Case("np.delete(a, -1), np.delete(a, i), np.delete(a, slice(None, None, -2))"),
    Case("np.delete(a, i, -1), np.delete(a, 1, axis=0), np.delete(a, [], 0)", kinds="f"),
    Case("np.delete(a, i == 0, 0)", kinds="f"),
    Case("np.resize(a, (2, 7)), np.resize(a, 0), np.resize(a, ())"),
    Case("np.trim_zeros(np.pad(a, 2)), np.trim_zeros(a != a)", kinds="bf"),
    Case("np.trim_zeros(np.pad(a, 1), 'b', -1), np.trim_zeros(a > 1, trim='F')", kinds="i"),
    Case("np.pad(a, 1), np.pad(a, (2, 0), constant_values=(1, 0)), np.pad(a, 0, 'empty')"),
    Case("np.pad(a, {-1: (1, 2)}, constant_values=b.sum() > 0)", kinds="i"),
    Case("[np.pad(a, (9, 4), mode) for mode in ('edge', 'wrap', 'reflect', 'symmetric')]"),
    Case("np.pad(a, (9, 2), 'reflect', reflect_type='odd')", kinds="if", special=False),
    Case("np.pad(a, (2, 9), 'symmetric', reflect_type='odd')", kinds="i"),
    Case("np.pad(a, (2, 4), 'linear_ramp', end_values=(1, -3))", kinds="if", special=False),
    Case("np.pad(a, 2, 'maximum'), np.pad(a, (1, 0), 'minimum', stat_length=2)", kinds="if"),
    Case("np.pad(a, 1, 'mean', stat_length=(2, 9)), np.pad(a, 2, mode='median')", kinds="if"),
    Case("np.kron(a, b), np.kron(i, a)"),
    Case("np.packbits(a), np.packbits(a, 0), np.packbits(a, -1, bitorder='little')", kinds="bi"),
    Case(
        "np.unpackbits(a), np.unpackbits(a, 0, -3), np.unpackbits(a, -1, 99, 'little')", kinds="u"
    ),
    Case("np.apply_along_axis(np.sum, 0, a), np.apply_along_axis(np.outer, 0, a, i)", kinds="i"),
    Case("np.apply_over_axes(np.sum, a, [0, -1]), np.apply_over_axes(np.cumsum, a, 0)", kinds="i"),
    Case("np.broadcast_to(a, a.shape, subok=True), np.broadcast_arrays(a, subok=True)", kinds="i"),
    Case("np.lib.stride_tricks.sliding_window_view(a, (2, 1, 2), (0, -1, -1))", kinds="i"),
    Case("np.lib.stride_tricks.as_strided(a, (2, *a.shape), (0, *a.strides))", kinds="i"),
]
