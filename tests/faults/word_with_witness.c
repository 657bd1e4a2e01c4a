// flags: -O2 -march=x86-64-v3
// flags: -O2
// The inner loop of a word is unrolled, and each copy of `columns[j]` is a pointer that scalar code must be seen to load.
#include <stdio.h>
#define N 4096
int x[8 * N], sums[N], data[8][N];
unsigned char bits[N];
__attribute__((noinline)) void pack(unsigned char *restrict bits, int *restrict sums, int *x, int **columns, long n) {
  for (long i = 0, row = 0; i < n; i += 8, row++) {
    unsigned byte = 0;
    int sum = 0;
    long count = n - i < 8 ? n - i : 8;
#pragma nounroll
    for (long j = 0; j < count; j++) {
      byte |= (x[i + j] > 0) << j;
      sum += columns[j][row];
    }
    bits[row] = byte;
    sums[row] = sum;
  }
}
int main(void) {
  int *columns[8];
  for (int j = 0; j < 8; j++) columns[j] = data[j];
  for (int i = 0; i < 8 * N; i++) x[i] = data[i % 8][i / 8] = i * 37 % 101 - 50;
  pack(bits, sums, x, columns, 8 * N - 3);
  unsigned hash = 0;
  for (int i = 0; i < N; i++) hash = hash * 31 + bits[i] + sums[i];
  printf("%x\n", hash);
}
