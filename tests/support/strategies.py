"""Random text that is rich in a parser's own marks, and the ways that a stream may split it."""

from itertools import pairwise

from hypothesis import strategies as st


def made_of(*marks, most=14):
    return st.lists(st.sampled_from([*marks, "\n", " "]) | st.text(max_size=3), max_size=most).map("".join)


CUTS = st.lists(st.integers(0, 400), max_size=8)


def splits(text, cuts):
    """Whole, a character at a time, and at `cuts`."""
    ends = sorted(cut % (len(text) + 1) for cut in cuts)
    return [[text], list(text), [text[start:end] for start, end in pairwise([0, *ends, None])]]
