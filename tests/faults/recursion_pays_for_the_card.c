// flags: -O2 -march=x86-64-v3
// What a site keeps on the stack is paid at every level of a recursion, even by calls that run no vector code.
#include <stdio.h>

struct node { struct node *next; int count; int *values; };

__attribute__((noinline)) long walk(struct node *node) {
  if (!node) return 0;
  long below = walk(node->next);
  int *values = node->values, last = 0;
  for (long i = 0, n = node->count; i < n; i++) {
    if (values[i] < 0) break;
    if (values[i]) last = values[i];
    values[i] = last;
  }
  return below + last;
}

enum { DEPTH = 100000 };
struct node nodes[DEPTH];
int values[4] = {1, 0, 2, 0};

int main(void) {
  for (int i = 0; i < DEPTH; i++) nodes[i] = (struct node){i + 1 < DEPTH ? &nodes[i + 1] : 0, 4, values};
  printf("%ld\n", walk(nodes));
}
