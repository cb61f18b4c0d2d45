"""The sizes in which blocks of memory are kept for reuse."""

_UNIT = 512


def rounded_size(nbytes: int) -> int:
    """There are eight sizes to an octave, so that requests which drift still find blocks."""
    unit = max(_UNIT, 1 << max(nbytes.bit_length() - 4, 0))
    return max(-(-nbytes // unit), 1) * unit
