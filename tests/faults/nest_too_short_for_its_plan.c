// flags: -O3 -march=x86-64-v3
// Under `force`, the plan needs more than the three rows that this nest has, so it could only ever decline.
#include <stdio.h>
#include <stdint.h>
struct int8_t_x3 { int8_t f0; int8_t f1; int8_t f2; };

__attribute__((noinline)) void kernel(int32_t n1, int32_t n2, int16_t *restrict a0, int16_t *restrict a1, int16_t *restrict a2, struct int8_t_x3 *restrict a3, uint32_t *restrict a4, uint32_t *restrict a5, int16_t *restrict a6, int16_t *restrict a7) {
  int32_t v0 = 0;
  int32_t v1 = 0;
  int16_t v2 = 0;
  int16_t v3 = 0;
  int32_t v4 = 0;
  int32_t v5 = 0;
  uint32_t v6 = 0;
  uint32_t v7 = 0;
  for (v0 = 0; v0 <= (3 - 1); v0 = v0 + 1) {
    v2 = 0;
    for (v1 = 0; v1 < n1; v1 = v1 + 1) {
      v2 = v2 + (a0[(v0 + v1) & (3 - 1)] * a1[(v0 * n1) + v1]);
    }
    v3 = v2;
    a2[v0] = v3;
    v6 = 7;
    v7 = -1;
    for (v4 = 0; v4 < 16; v4 = v4 + 1) {
      v5 = (a3[(v0 * 16) + v4].f0 + (a3[(v0 * 16) + v4].f1 * (-1))) + (a3[(v0 * 16) + v4].f2 * (-1));
      v6 = (v6 << 2) | ((v5 > 1) ? 1 : 0);
      v7 = (v7 << 2) + v5;
    }
    a4[v0] = v6;
    a5[v0] = v7;
    for (v1 = 0; v1 < n1; v1 = v1 + 1) {
      a7[((v0 + 1) * (n1 + 2)) + (v1 + 1)] = (((((((a6[(v0 * (n2 + 2)) + (v1 + 1)] + (a6[((v0 + 1) * (n2 + 2)) + (v1 + 1)] * 3)) + a6[(v0 * (n2 + 2)) + (v1 + 2)]) + a6[((v0 + 2) * (n2 + 2)) + v1]) + (a6[(v0 * (n2 + 2)) + (v1 + 2)] * 7)) + (a6[(v0 * (n2 + 2)) + v1] * 3)) + a6[((v0 + 2) * (n2 + 2)) + v1]) + (a6[((v0 + 2) * (n2 + 2)) + (v1 + 2)] * (-1))) >> 3;
    }
  }
}

int16_t window[4], taps[300], sums[3], image[600], smooth[600];
struct int8_t_x3 pixels[48];
uint32_t bits[3], totals[3];
int main(void) {
  for (volatile int i = 0; i < 300; i++) window[i % 4] = i % 7, taps[i] = i % 5, image[i] = i, pixels[i % 48].f0 = i % 3;
  kernel(100, 100, window, taps, sums, pixels, bits, totals, image, smooth);
  printf("%d %u %u %d\n", sums[2], bits[1], totals[2], smooth[150]);
}
