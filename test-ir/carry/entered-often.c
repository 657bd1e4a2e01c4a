// A loop that reduces a few taps for each element of the loops around it gets no site, whose test each entry would pay for.
// RUN: %remarks %avx2 %s 2>&1 | FileCheck %s
void use(double);
void step(int);

void brightest_in_windows(long height, long width, long size, const float *picture) {
  for (long y = 0; y < height; y++)
    for (long x = 0; x < width; x++)
      for (long row = y; row < y + size; row++) {
        float best = 0;
        // CHECK: :[[@LINE+1]]:9: remark: left as it is: in such a place it mostly runs too few iterations
        for (long i = 0; i < size; i++)
          if (picture[row * width + x + i] > best) best = picture[row * width + x + i];
        use(best);
      }
}

void brightest_in_rows(long height, long width, const float *picture) {
  for (long y = 0; y < height; y++) {
    float best = 0;
    // CHECK: :[[@LINE+1]]:5: remark: vectorized
    for (long x = 0; x < width; x++)
      if (picture[y * width + x] > best) best = picture[y * width + x];
    use(best);
  }
}

#define STEP(bit) if (flags[at] >> (bit) & 1) step(bit);

void sums_amid_other_code(long n, const int *flags, long taps, const long *offsets, const double *weights, const float *x) {
  for (long at = 0; at < n; at++) {
    double sum = 0;
    // CHECK: :[[@LINE+1]]:5: remark: left as it is: in such a place it mostly runs too few iterations
    for (long i = 0; i < taps; i++) sum += weights[i] * (offsets[i] < 0 ? 1.0 : x[at + offsets[i]]);
    use(sum);
    STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8) STEP(9)
  }
}
