"""Prints the nanoseconds that series.forward_fill takes for each reading, and a checksum of its result."""

import array
import math
import random
import time
import zlib

import series

generator = random.Random(1)
readings = array.array("d", (math.nan if generator.random() < 0.3 else generator.random() for _ in range(20_000)))

best = math.inf
for _ in range(2000):
    filled = readings[:]
    start = time.perf_counter_ns()
    series.forward_fill(filled)
    best = min(best, time.perf_counter_ns() - start)
print(f"{best / len(readings):.3f}", zlib.crc32(filled))
