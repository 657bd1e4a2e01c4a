// flags: -O2 -march=x86-64-v3
// A store is merged into one of several at a cursor. Its own index wraps, so it writes elsewhere.
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) long escape(char *out, char *seen, const char *x, unsigned skip, long n) {
  long k = 1;
  for (long i = 0; i < n; i++) {
    char c = x[i];
    out[(skip - 1) + k] = '?';
    seen[i] = c;
    char *row = out + skip - 1;
    row[k++] = c;
    if (c == '"') row[k++] = '"';
  }
  return k;
}

enum { N = 4000 };
char x[N], seen[N];

int main(void) {
  volatile long n = N, skip = 0;
  char *out = mmap(0, (1L << 32) + 2 * N, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  for (int i = 0; i < N; i++) x[i] = i % 7 ? 'a' : '"';
  long length = escape(out, seen, x, skip, n), marks = 0;
  for (long i = 0; i < length; i++) marks += out[(1L << 32) + i] == '?';
  printf("%ld %ld\n", length, marks);
}
