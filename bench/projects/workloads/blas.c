// The hot routines at order 500. Fortran passes each character argument's length after the other arguments.
#include "workload.h"

enum { ORDER = 500, CELLS = ORDER * ORDER };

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

int main(void) {
  for (int i = 0; i < CELLS; i++) a[i] = drand48() - 0.5, b[i] = drand48() - 0.5, c[i] = drand48();
  JOB("dgemm N,N", 4, gemm("N", "N"), c, sizeof c);
  JOB("dgemm T,N", 4, gemm("T", "N"), c, sizeof c);
  JOB("dgemm N,T", 4, gemm("N", "T"), c, sizeof c);
  JOB("dgemv N", 200, gemv("N"), c, sizeof c);
  JOB("dgemv T", 200, gemv("T"), c, sizeof c);
  JOB("idamax, 500 columns", 200, search_columns(), largest, sizeof largest);
}
