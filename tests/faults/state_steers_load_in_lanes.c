// flags: -O3 -march=x86-64-v3
// What a skipped load leaves in its lane must not reach the condition of the next load, once the inner loop is unrolled.
#include <stdio.h>

enum { N = 70, M = 90 };

__attribute__((noinline)) void toggle(long n, long m, const unsigned short *restrict wanted,
                                      const unsigned short *restrict rows, unsigned short *restrict columns,
                                      int *restrict states) {
  for (long i = 0; i < n; i++) {
    int state = 0;
    for (long j = 1; j < m; j++) {
      columns[j * n + i] = rows[i * m + j];
      states[j * n + i] = state;
      state = state ? 0 : wanted[i * m + j] != 0;
    }
  }
}

unsigned short wanted[N * M], rows[N * M], columns[N * M];
int states[N * M];
volatile long n = N, m = M;

int main(void) {
  for (int i = 0; i < N * M; i++) wanted[i] = rows[i] = i * 7919 % 5;
  toggle(n, m, wanted, rows, columns, states);
  unsigned hash = 0;
  for (int i = 0; i < N * M; i++) hash = hash * 31 + states[i] + columns[i];
  printf("%x\n", hash);
}
