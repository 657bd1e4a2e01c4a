// The hot routines at order 500, and the complex ones at every small size, where LLVM's vector loops and their
// remainders round differently.
// Fortran passes each character argument's length after the other arguments.
#include <string.h>

#include "workload.h"

enum { ORDER = 500, CELLS = ORDER * ORDER, SMALL = 40, SMALL_CELLS = 2 * SMALL * SMALL };

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
            const int *, const double *, const int *, const double *, double *, const int *, size_t, size_t);
void dgemv_(const char *, const int *, const int *, const double *, const double *, const int *, const double *,
            const int *, const double *, double *, const int *, size_t);
int idamax_(const int *, const double *, const int *);

static double a[CELLS], b[CELLS], c[CELLS];
static int largest[ORDER];
static const int n = ORDER, one = 1;
static const double alpha = 1.25, beta = 0.5;

static void gemm(const char *form_a, const char *form_b) {
  dgemm_(form_a, form_b, &n, &n, &n, &alpha, a, &n, b, &n, &beta, c, &n, 1, 1);
}

static void gemv(const char *form) { dgemv_(form, &n, &n, &alpha, a, &n, b, &one, &beta, c, &one, 1); }

static void search_columns(void) {
  for (int column = 0; column < ORDER; column++) largest[column] = idamax_(&n, a + column * ORDER, &one);
}

// Declared without prototypes, so that one sweep serves both precisions.
#define DECLARE(name) void c##name##_(), z##name##_();
DECLARE(gemm) DECLARE(symm) DECLARE(hemm) DECLARE(syrk) DECLARE(herk) DECLARE(syr2k) DECLARE(her2k) DECLARE(trmm)
DECLARE(trsm) DECLARE(gemv) DECLARE(gbmv) DECLARE(hemv) DECLARE(hbmv) DECLARE(hpmv) DECLARE(trmv) DECLARE(tbmv)
DECLARE(tpmv) DECLARE(trsv) DECLARE(tbsv) DECLARE(tpsv) DECLARE(geru) DECLARE(gerc) DECLARE(her) DECLARE(hpr)
DECLARE(her2) DECLARE(hpr2) DECLARE(axpy) DECLARE(scal)

// Complex operands in one precision. `out` starts as a copy of `b` for every call.
static struct {
  int is_double;
  size_t bytes;
  double a[SMALL_CELLS], b[SMALL_CELLS], out[SMALL_CELLS], alpha[2], beta[2];
} small;

// No number is close to zero, so that any of them may be on the diagonal of a solve.
static void fill(void *numbers, int count) {
  for (int i = 0; i < count; i++) {
    double number = i % 2 ? drand48() - 0.5 : 1 + drand48() / 8;
    if (small.is_double) ((double *)numbers)[i] = number;
    else ((float *)numbers)[i] = number;
  }
}

// No routine has more than four character arguments, and spare lengths do no harm.
#define CALL(name, ...)                                          \
  do {                                                           \
    memcpy(small.out, small.b, small.bytes);                     \
    (small.is_double ? z##name##_ : c##name##_)(__VA_ARGS__, 1L, 1L, 1L, 1L); \
    absorb(small.out, small.bytes);                              \
  } while (0)

static void sweep_general(int *n) {
  void *a = small.a, *b = small.b, *out = small.out, *alpha = small.alpha, *beta = small.beta;
  int band = (*n - 1) / 2;
  for (const char *form = "NTC"; *form; form++) {
    for (const char *other = "NTC"; *other; other++) CALL(gemm, form, other, n, n, n, alpha, a, n, b, n, beta, out, n);
    CALL(gemv, form, n, n, alpha, a, n, b, &one, beta, out, &one);
    CALL(gbmv, form, n, n, &band, &band, alpha, a, n, b, &one, beta, out, &one);
  }
  CALL(geru, n, n, alpha, a, &one, b, &one, out, n);
  CALL(gerc, n, n, alpha, a, &one, b, &one, out, n);
  CALL(axpy, n, alpha, a, &one, out, &one);
  CALL(scal, n, alpha, out, &one);
}

static void sweep_symmetric(int *n, const char *half) {
  void *a = small.a, *b = small.b, *out = small.out, *alpha = small.alpha, *beta = small.beta;
  int band = *n - 1;
  for (int second = 0; second < 2; second++) {
    CALL(symm, &"LR"[second], half, n, n, alpha, a, n, b, n, beta, out, n);
    CALL(hemm, &"LR"[second], half, n, n, alpha, a, n, b, n, beta, out, n);
    CALL(syrk, half, &"NT"[second], n, n, alpha, a, n, beta, out, n);
    CALL(herk, half, &"NC"[second], n, n, alpha, a, n, beta, out, n);
    CALL(syr2k, half, &"NT"[second], n, n, alpha, a, n, b, n, beta, out, n);
    CALL(her2k, half, &"NC"[second], n, n, alpha, a, n, b, n, beta, out, n);
  }
  CALL(hemv, half, n, alpha, a, n, b, &one, beta, out, &one);
  CALL(hbmv, half, n, &band, alpha, a, n, b, &one, beta, out, &one);
  CALL(hpmv, half, n, alpha, a, b, &one, beta, out, &one);
  CALL(her, half, n, alpha, a, &one, out, n);
  CALL(hpr, half, n, alpha, a, &one, out);
  CALL(her2, half, n, alpha, a, &one, b, &one, out, n);
  CALL(hpr2, half, n, alpha, a, &one, b, &one, out);
}

static void sweep_triangular(int *n, const char *half, const char *form, const char *diagonal) {
  void *a = small.a, *out = small.out, *alpha = small.alpha;
  int band = *n - 1;
  for (const char *side = "LR"; *side; side++) {
    CALL(trmm, side, half, form, diagonal, n, n, alpha, a, n, out, n);
    CALL(trsm, side, half, form, diagonal, n, n, alpha, a, n, out, n);
  }
  CALL(trmv, half, form, diagonal, n, a, n, out, &one);
  CALL(trsv, half, form, diagonal, n, a, n, out, &one);
  CALL(tbmv, half, form, diagonal, n, &band, a, n, out, &one);
  CALL(tbsv, half, form, diagonal, n, &band, a, n, out, &one);
  CALL(tpmv, half, form, diagonal, n, a, out, &one);
  CALL(tpsv, half, form, diagonal, n, a, out, &one);
}

static void sweep_complex(int is_double) {
  small.is_double = is_double;
  fill(small.a, SMALL_CELLS);
  fill(small.b, SMALL_CELLS);
  fill(small.alpha, 2);
  fill(small.beta, 2);
  for (int n = 1; n <= SMALL; n++) {
    small.bytes = 2 * n * n * (is_double ? sizeof(double) : sizeof(float));
    sweep_general(&n);
    for (const char *half = "UL"; *half; half++) {
      sweep_symmetric(&n, half);
      for (const char *form = "NTC"; *form; form++)
        for (const char *diagonal = "NU"; *diagonal; diagonal++) sweep_triangular(&n, half, form, diagonal);
    }
  }
}

int main(void) {
  for (int i = 0; i < CELLS; i++) a[i] = drand48() - 0.5, b[i] = drand48() - 0.5, c[i] = drand48();
  JOB("dgemm N,N", 4, gemm("N", "N"), c, sizeof c);
  JOB("dgemm T,N", 4, gemm("T", "N"), c, sizeof c);
  JOB("dgemm N,T", 4, gemm("N", "T"), c, sizeof c);
  JOB("dgemv N", 200, gemv("N"), c, sizeof c);
  JOB("dgemv T", 200, gemv("T"), c, sizeof c);
  JOB("idamax, 500 columns", 200, search_columns(), largest, sizeof largest);
  JOB("single complex, orders 1 to 40", 1, sweep_complex(0), NULL, 0);
  JOB("double complex, orders 1 to 40", 1, sweep_complex(1), NULL, 0);
}
