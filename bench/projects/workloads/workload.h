// What the C and C++ workloads share: a digest, a clock, and the line that each job prints.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static uint64_t digest;

static void absorb(const void *data, size_t size) {
  for (size_t i = 0; i < size; i++) digest = (digest ^ ((const unsigned char *)data)[i]) * 0x100000001b3 + 1;
}

// CPU time, which does not count waiting for a core.
static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

// Prints the digest of all that was absorbed since the last report.
static void report(const char *job, double seconds) {
  printf("%s\t%016llx\t%.9f\n", job, (unsigned long long)digest, seconds);
  digest = 0;
}

static void require(int holds, const char *complaint) {
  if (holds) return;
  fprintf(stderr, "%s\n", complaint);
  exit(1);
}

// Reports the fastest of several runs of `statement`, and the digest of `size` bytes at `result`.
#define JOB(name, runs, statement, result, size) \
  do {                                           \
    double best = 1e9;                           \
    for (int run = 0; run < (runs); run++) {     \
      double start = now();                      \
      statement;                                 \
      double seconds = now() - start;            \
      if (seconds < best) best = seconds;        \
    }                                            \
    absorb(result, size);                        \
    report(name, best);                          \
  } while (0)

static int is_chosen(const char *job) {
  const char *text = getenv("WORKLOAD_CALLS");
  return !text || strstr(job, text);
}

// As JOB, for a statement that no other job depends on. It is skipped unless WORKLOAD_CALLS chooses it.
#define CALL_JOB(name, runs, statement, result, size)              \
  do {                                                             \
    if (is_chosen(name)) JOB(name, runs, statement, result, size); \
  } while (0)
