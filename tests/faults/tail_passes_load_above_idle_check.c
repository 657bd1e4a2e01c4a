// flags: -O2 -march=x86-64-v3
// flags: -O2
// A guard keeps the scatter apart, so its check watches nothing. The check still makes all copies finish their rows
// before the load above it, although the next row stores to the cell that this load reads.
#include <stdio.h>

float r[2000], hits[256];
int a[600];

__attribute__((noinline)) void tally(int n, float *r, int *restrict a, float *hits) {
    for (int i = 0; i < n; i++) {
        if (r[i] < 0)
            break;
        float s = 0;
        for (int j = 0; j <= i; j++) {
            s += r[i + j];
            a[j] += 3;
        }
        hits[(a[i + 1] + (s > 100)) & 255] += s;
    }
}

int main(void) {
    for (int i = 0; i < 2000; i++)
        r[i] = i % 5;
    tally(500, r, a, hits);
    for (int i = 0; i < 5; i++)
        printf("%g\n", hits[i]);
}
