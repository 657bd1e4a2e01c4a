// flags: -O2 -march=x86-64-v3
// Vector code assumes a full word. The iteration before it may have had none, and so proves no address readable.
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void pack(unsigned char *restrict bits, const int *restrict x, float *peak, const float *z, long first, long n) {
  for (long i = 1; i < n; i++) {
    unsigned char byte = 0;
    if (i >= first) {
      for (int j = 0; j < 8; j++) byte |= (x[8 * i + j] > 0) << j;
      peak[i] = fmaxf(peak[i - 1], z[i]);
    }
    bits[i] = byte;
  }
}

enum { N = 4000 };
unsigned char bits[N];
int x[8 * N];
float z[N];

int main(void) {
  volatile long n = N;
  float *volatile none = 0;
  pack(bits, x, none, z, n, n);
  printf("%d\n", bits[N - 1]);
}
