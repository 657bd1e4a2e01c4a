// flags: -O2 -march=haswell
// flags: -O2
// No instruction of the loop mentions a label, but the phi of its exit does.
#include <stdio.h>

int a[1000];
void *volatile next;

__attribute__((noinline))
int step(const int *a, int n, int key) {
  void *to = &&missing;
  int i = 0;
  do {
    if (a[i] == key) { to = &&found; break; }
  } while (++i < n);
  next = to;
  goto *next;
found:
  return puts("found");
missing:
  return 0;
}

int main(void) {
  a[900] = 7;
  printf("%d\n", step(a, 1000, 7) > 0);
  printf("%d\n", step(a, 1000, 8));
}
