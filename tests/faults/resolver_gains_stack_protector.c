// flags: -O2 -static -fstack-protector-strong
// flags: -O2 -static -fstack-protector-strong -march=x86-64-v3
// A static program runs its ifunc resolvers before it has thread-local storage, where the stack's canary is kept.
// The resolver has no array on its stack, so stock LLVM gives it no canary.
#include <stdio.h>

int a[1000] = {5, 1, 7}, out[1000];
volatile int length = 1000;

static int one(void) { return 1; }
static int two(void) { return 2; }

static void *pick(void) {
  int k = 0, n = length;
  for (int i = 0; i < n; i++)
    if (a[i] > 3) out[k++] = a[i];
  return k == 2 ? two : one;
}

int f(void) __attribute__((ifunc("pick")));
int main(void) { printf("%d\n", f()); }
