// flags: -O3 -march=x86-64-v3
// One row holds the hop. Once that row has run, in a plan's strip or in the original's, the position is no multiple
// of the hop.
#include <stdio.h>

__attribute__((noinline)) void smooth(long n, long m, const unsigned *hop, unsigned **row, const unsigned *x) {
  long at = 0;
  for (long i = 0; i < n; i++) {
    unsigned s = 0;
    for (long j = 0; j < m; j++) row[i][j] = (s = (s * s >> 3) + x[at + j]) & 7;
    at += *hop;
  }
}

unsigned a[2000][200], *row[2000], x[40000];
volatile long n = 2000, m = 200;

int main(void) {
  for (int i = 0; i < 40000; i++) x[i] = i * 2654435761u >> 20;
  for (int i = 0; i < 2000; i++) row[i] = a[i];
  a[60][0] = 9;
  smooth(n, m, &a[60][0], row, x);
  unsigned h = 0;
  for (int i = 0; i < 2000; i++) h = h * 31 + a[i][100];
  printf("%08x\n", h);
}
