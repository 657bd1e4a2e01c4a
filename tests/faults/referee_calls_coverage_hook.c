// flags: -O2 -march=x86-64-v3 -fsanitize-coverage=trace-pc -fno-sanitize-link-runtime
// flags: -O2 -fsanitize-coverage=trace-pc -fno-sanitize-link-runtime
// The hook is exempt from coverage. If the referee of its loop is not, the two call each other without end.
#include <stdio.h>

float marks[4096];
float filled[4096];
int count = 4096;

__attribute__((no_sanitize("coverage"))) void __sanitizer_cov_trace_pc(void) {
  float last = 0;
  for (int i = 0; i < count; i++) {
    if (marks[i] > 0)
      last = marks[i];
    filled[i] = last;
  }
}

int main(void) {
  marks[7] = 3;
  __sanitizer_cov_trace_pc();
  printf("%g\n", filled[100]);
  return 0;
}
