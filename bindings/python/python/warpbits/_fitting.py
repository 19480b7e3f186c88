"""Fits a layout to an array, and warns of a fill value that was not declared."""

import warnings

from . import _core


def fit(
    memory: _core.Memory, options: _core.Options, lender: "_core.Lender | None"
) -> _core.Header:
    header, suspect = _core.fit(memory, options, lender)
    if suspect is not None and not options.has_groups:
        warnings.warn(
            f"{suspect!r} stretches the range that the layout is fitted to: if it marks missing "
            "data, declare it as the fill",
            # This names the line that called `pack` or `save`.
            stacklevel=4,
        )
    return header


def with_range(
    memory: _core.Memory, options: _core.Options, lender: "_core.Lender | None"
) -> _core.Options:
    """Returns `options`, fitted to the array if the layout needs its range."""
    return _core.Options.of_header(fit(memory, options, lender)) if options.needs_range else options
