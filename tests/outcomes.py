"""Tells a refusal from an accident, and one answer from another."""

import dis

import numpy as np


def is_our_refusal(error):
    """Raised by a `raise` of ours, and not by accident inside a library or an operator."""
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    frame = last.tb_frame
    is_ours = frame.f_globals["__name__"].startswith("statnb.")
    return (
        is_ours and dis.opname[frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    )


def assert_same_parts(found, expected, rtol, effect=lambda k, part: part):
    for k, (part, before) in enumerate(zip(found, expected, strict=True)):
        wanted = effect(k, before)
        # A shift must not loosen the test: compare on the scale of the differences.
        sizes = np.abs(wanted - effect(k, 0 * np.nan_to_num(before)))
        limit = rtol * sizes[np.isfinite(sizes)].max(initial=0)
        np.testing.assert_allclose(
            part, wanted, rtol=1e-13, atol=limit, err_msg=f"part {k}"
        )
