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

void least_amid_other_code(long n, const int *flags, long taps, const long *offsets, const double *lifts, const short *x) {
  for (long at = 0; at < n; at++) {
    double least = 0;
    // CHECK: :[[@LINE+1]]:5: remark: left as it is: in such a place it mostly runs too few iterations
    for (long i = 0; i < taps; i++) {
      double value = (offsets[i] < 0 ? 1.0 : x[at + offsets[i]]) + lifts[i];
      if (!i || value < least) least = (short)value;
    }
    use(least);
    STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8) STEP(9)
  }
}

void visit(const char *);

void next_element_of_any_rank(long n, int rank, long *restrict at, const long *last, const long *back, const char *p) {
  for (long element = 0; element < n; element++) {
    visit(p);
    // CHECK: :[[@LINE+1]]:5: remark: left as it is: it may end on any iteration
    for (long axis = rank - 1; axis >= 0; axis--) {
      if (at[axis] < last[axis]) {
        at[axis]++;
        break;
      }
      at[axis] = 0;
      p -= back[axis];
    }
  }
}

void table_of_rows_amid_other_code(long height, long width, float **rows, const int *flags, long at) {
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: in such a place it mostly runs too few iterations
  for (long y = 1; y < height; y++) rows[y] = rows[y - 1] + width;
  STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8) STEP(9)
}
