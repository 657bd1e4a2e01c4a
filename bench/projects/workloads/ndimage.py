"""Filters, resamples and measures a picture, a small tile and a volume with scipy.ndimage."""

import hashlib
import os
import timeit
from collections.abc import Callable
from time import thread_time

import numpy as np
from built_ndimage import ndimage

rng = np.random.default_rng(0)

Calls = dict[str, Callable[[], np.ndarray]]


def photograph(*shape: int) -> np.ndarray:
    """Smooth shades, sharp edges and a little noise."""
    *_, y, x = np.indices(shape)
    waves = 50 * np.sin(0.021 * x) * np.cos(0.017 * y) + 20 * np.sin(0.13 * (x + 2 * y))
    return 100 + waves + 50 * ((x // 37 + y // 29) % 2) + 12 * rng.random(shape)


def picture_calls(doubles: np.ndarray) -> Calls:
    floats = doubles.astype(np.float32)
    pixels = doubles.astype(np.uint8)
    mask = doubles > np.median(doubles)
    weights_3 = rng.random((3, 3))
    weights_7 = rng.random((7, 7))
    return {
        "gaussian_filter, sigma 2, float64": lambda: ndimage.gaussian_filter(doubles, 2),
        "uniform_filter, size 5, float32": lambda: ndimage.uniform_filter(floats, 5),
        "sobel, float32": lambda: ndimage.sobel(floats),
        "convolve, 3x3, float32": lambda: ndimage.convolve(floats, weights_3),
        "convolve, 7x7, float64": lambda: ndimage.convolve(doubles, weights_7),
        "median_filter, size 3, uint8": lambda: ndimage.median_filter(pixels, 3),
        "maximum_filter, size 5, uint8": lambda: ndimage.maximum_filter(pixels, 5),
        "binary_erosion": lambda: ndimage.binary_erosion(mask),
        "distance_transform_edt": lambda: ndimage.distance_transform_edt(mask),
        "zoom by 1.5, cubic, float64": lambda: ndimage.zoom(doubles, 1.5),
        "rotate, linear, float32": lambda: ndimage.rotate(floats, 30, order=1),
    }


def time(calls: Calls, size: str, runs: int) -> None:
    for call_name, call in calls.items():
        name = f"{call_name}, {size}"
        if os.environ.get("WORKLOAD_CALLS", "") in name:
            digest = hashlib.sha1(call().tobytes()).hexdigest()
            print(f"{name}\t{digest}\t{min(timeit.repeat(call, timer=thread_time, number=1, repeat=runs))}")


if __name__ == "__main__":
    time(picture_calls(photograph(480, 640)), "640x480", runs=3)
    time(picture_calls(photograph(32, 32)), "32x32", runs=100)
    volume = photograph(64, 64, 64).astype(np.float32)
    time({"gaussian_filter, sigma 1, float32": lambda: ndimage.gaussian_filter(volume, 1)}, "64x64x64", runs=3)
