// flags: -O2 -fsanitize=address
// flags: -O2 -march=haswell -fsanitize=address
// The free slots of a static pool are poisoned, and the source reads only those in use.
#include <stdio.h>
void __asan_poison_memory_region(const volatile void *address, size_t bytes);

#define N 4096
long pool[N];
int used[N];

__attribute__((noinline))
int best(void) {
  long most = -1;
  int at = -1;
  for (int i = 0; i < N; i++)
    if (used[i] && pool[i] > most) most = pool[i], at = i;
  return at;
}

int main(void) {
  for (int i = 0; i < N; i++) {
    pool[i] = i * 7919 % 1013;
    used[i] = i * 31 % 7 > 2;
    if (!used[i]) __asan_poison_memory_region(&pool[i], sizeof pool[i]);
  }
  long total = 0;
  for (int round = 0; round < 100; round++) total += best(), used[round] = 0;
  printf("%ld\n", total);
}
