// flags: -O2 -march=x86-64-v3
// The loop over panels must not count up to the bound of an inner loop that is never reached.
#include <stddef.h>
#include <stdio.h>

__attribute__((noinline)) void multiply(int n, int m, size_t depth, int has_terms, double alpha, double c[restrict][128],
                                        const double a[restrict][128], const double b[restrict][128]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            if (has_terms)
                for (size_t k = 0; k < depth; k++) c[i][j] += alpha * a[i][k] * b[k][j];
}

double a[128][128], b[128][128], c[128][128];
volatile int no = 0, size = 128;
volatile size_t unset = (size_t)1 << 40;

int main(void) {
    multiply(size, size, unset, no, 0.3, c, a, b);
    printf("%a\n", c[77][77]);
}
