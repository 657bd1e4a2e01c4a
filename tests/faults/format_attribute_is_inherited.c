// flags: -O2 -march=x86-64-v3
// flags: -O2
// `modular_format` names parameters by number. The function that holds the vector code has no such parameters.
#include <stdio.h>

float marks[4096];
float filled[4096];

int log_core(int level, int count, const char *format, ...) {
  return format[0];
}

__attribute__((noinline, format(printf, 3, 4), modular_format(log_core, "log", "float")))
int log_filled(int level, int count, const char *format, ...) {
  float last = 0;
  for (int i = 0; i < count; i++) {
    if (marks[i] > 0)
      last = marks[i];
    filled[i] = last;
  }
  return format[0];
}

int main(int argc, char **argv) {
  marks[7] = 3;
  log_filled(0, 4000 + argc, "%f", 1.0);
  printf("%g\n", filled[100]);
  return 0;
}
