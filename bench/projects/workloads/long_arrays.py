"""Runs bottleneck on arrays far longer than those of its own tests, and times its hot functions."""

import hashlib
import importlib
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

# Found through PYTHONPATH, in the build under test.
bn = importlib.import_module("bottleneck")
rng = np.random.default_rng(0)

SHAPES = [(33,), (64,), (257,), (1000,), (20011,), (67, 131), (5, 33, 70)]
REDUCTIONS = "nansum nanmean nanstd nanvar nanmin nanmax nanargmin nanargmax median nanmedian ss anynan allnan"
WINDOWS = "move_sum move_mean move_std move_var move_min move_max move_argmin move_argmax move_median move_rank"


def with_holes(values: np.ndarray, share: float) -> np.ndarray:
    return np.where(rng.random(values.shape) < share, np.nan, values).astype(values.dtype)


def arrays() -> Iterator[np.ndarray]:
    for shape in SHAPES:
        # Rounding makes ties, and zeros of both signs.
        for values in (100 * rng.standard_normal(shape), rng.standard_normal(shape).round()):
            yield from (values.astype(dtype) for dtype in ("int32", "int64"))
            for dtype in ("float32", "float64"):
                yield from (with_holes(values.astype(dtype), share) for share in (0, 0.02, 0.5, 0.98, 1))


def replaced(values: np.ndarray, axis: int) -> np.ndarray:
    copy = values.copy()
    bn.replace(copy, np.nan if copy.dtype.kind == "f" else 0, axis)
    return copy


def functions() -> dict[str, Callable[..., Any]]:
    return {
        **{name: getattr(bn, name) for name in (*REDUCTIONS.split(), "push", "rankdata", "nanrankdata")},
        **{name: partial(getattr(bn, name), window=2, min_count=1) for name in WINDOWS.split()},
        **{name: partial(getattr(bn, name), kth=1) for name in ("partition", "argpartition")},
        "push with a limit": partial(bn.push, n=3),
        "replace": replaced,
    }


def outcome(call: Callable[[], Any]) -> bytes:
    """The result's bits, with all NaNs alike."""
    try:
        result = np.asarray(call())
    except ValueError as error:
        return str(error).encode()
    return (np.where(np.isnan(result), np.nan, result) if result.dtype.kind == "f" else result).tobytes()


def compare() -> None:
    views = [view for values in arrays() for view in (values, values[::-1], values[..., ::2])]
    for name, function in functions().items():
        digest = hashlib.sha1()
        for view in views:
            for axis in range(view.ndim):
                digest.update(outcome(partial(function, view, axis=axis)))
        print(f"{name} on long arrays\t{digest.hexdigest()}\t0")


def time() -> None:
    for share in (0.02, 0.5):
        values = with_holes(rng.random(1_000_000, np.float32), share)
        for name in ("push", "nanargmax", "nanmax"):
            call = partial(getattr(bn, name), values)
            seconds = min(timeit.repeat(call, number=1, repeat=20))
            print(f"{name}, 1e6 float32, {share:.0%} NaN\t{hashlib.sha1(outcome(call)).hexdigest()}\t{seconds}")


if __name__ == "__main__":
    compare()
    time()
