// flags: -O2 -march=x86-64-v3
// flags: -O2
// An inner loop walks a list, and only the node that it ends at has a row. The prelude must not follow the second node's.
#include <stdio.h>
#define N 256
#define M 64
struct node { struct node *next; long *offset; float weight; };
float x[N * M + 8], y[N];
__attribute__((noinline)) void f(int n, int m, int depth, struct node *head, const float *restrict x, float *restrict y) {
  for (int i = 0; i < n; i++) {
    struct node *p = head;
    float s = i;
    int d = 0;
    do { s *= p->weight; p = p->next; } while (++d < depth);
    const float *row = x + *p->offset + (long)i * m;
    int j = 0;
    do s = s * 0.5f + row[j]; while (++j < m);
    y[i] = s;
  }
}
int main(void) {
  static struct node nodes[9];
  static long offset = 3;
  for (int k = 0; k < 8; k++) nodes[k] = (struct node){&nodes[k + 1], 0, 0.5f};
  nodes[8].offset = &offset;
  for (int i = 0; i < N * M + 8; i++) x[i] = i % 13;
  for (int r = 0; r < 100; r++) f(N, M, 8, nodes, x, y);
  printf("%g %g\n", y[1], y[N - 1]);
}
