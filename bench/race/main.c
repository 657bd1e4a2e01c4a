// Prints the nanoseconds per element, races included: in phases of predictable and random data, or in several workers.
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { POOL = 1 << 17, WORK = 200000000, LIMIT = 3 };

void fill_within_limit(long n, float *x, int limit);

static long length;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

// The pool is too large for a branch predictor to learn.
static void phase(int percent_missing) {
  long size = POOL + length;
  float *pool = malloc(size * sizeof *pool);
  float *x = malloc(size * sizeof *x);
  unsigned seed = 1;
  for (long i = 0; i < size; i++) pool[i] = rand_r(&seed) % 100 < percent_missing ? NAN : i;

  double spent = 0;
  long done = 0;
  while (done < WORK) {
    memcpy(x, pool, size * sizeof *x);
    double start = now();
    for (long at = 0; at + length <= size; at += length, done += length) fill_within_limit(length, x + at, LIMIT);
    spent += now() - start;
  }
  printf(" %6.3f", spent / done);
  fflush(stdout);
  free(pool);
  free(x);
}

static void *worker(void *unused) {
  phase(50);
  return unused;
}

int main(int count, char **arguments) {
  if (count != 3) return fprintf(stderr, "usage: %s phases|threads|processes LENGTH\n", arguments[0]), 2;
  length = atol(arguments[2]);
  if (!strcmp(arguments[1], "phases")) {
    for (int turn = 0; turn < 4; turn++) phase(turn % 2 ? 50 : 0);
  } else if (!strcmp(arguments[1], "threads")) {
    pthread_t other;
    pthread_create(&other, NULL, worker, NULL);
    worker(NULL);
    pthread_join(other, NULL);
  } else {
    pid_t child = fork();
    worker(NULL);
    if (!child) return 0;
    wait(NULL);
  }
  printf("\n");
}
