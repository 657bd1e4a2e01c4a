// Each factorization of one large matrix, of a few of middle size, and of many small ones.
// Fortran passes each character argument's length after the other arguments.
#include "workload.h"

enum { LARGE = 500, CELLS = LARGE * LARGE, WORK = 64 * LARGE };

void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dgeqrf_(const int *, const int *, double *, const int *, double *, double *, const int *, int *);
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);
void dsyev_(const char *, const char *, const int *, double *, const int *, double *, double *, const int *, int *,
            size_t, size_t);

// A routine overwrites `matrix`, and may write one number for each column to `vector`. It returns LAPACK's INFO.
typedef int Routine(int order, double *matrix, double *vector);

static double inputs[CELLS], outputs[2 * CELLS], work[WORK];
static const int work_size = WORK;

static int lu(int order, double *matrix, double *vector) {
  int info, pivots[LARGE];
  dgetrf_(&order, &order, matrix, &order, pivots, &info);
  for (int i = 0; i < order; i++) vector[i] = pivots[i];
  return info;
}

static int qr(int order, double *matrix, double *vector) {
  int info;
  dgeqrf_(&order, &order, matrix, &order, vector, work, &work_size, &info);
  return info;
}

static int cholesky(const char *half, int order, double *matrix) {
  int info;
  dpotrf_(half, &order, matrix, &order, &info, 1);
  return info;
}

static int cholesky_lower(int order, double *matrix, double *unused) { return cholesky("L", order, matrix); }
static int cholesky_upper(int order, double *matrix, double *unused) { return cholesky("U", order, matrix); }

static int eigen(const char *wanted, int order, double *matrix, double *vector) {
  int info;
  dsyev_(wanted, "L", &order, matrix, &order, vector, work, &work_size, &info, 1, 1);
  return info;
}

static int eigenvalues(int order, double *matrix, double *vector) { return eigen("N", order, matrix, vector); }
static int eigenvectors(int order, double *matrix, double *vector) { return eigen("V", order, matrix, vector); }

static void make_positive_definite(int order, double *matrix) {
  for (int column = 0; column < order; column++) {
    for (int row = 0; row < column; row++) matrix[column * order + row] = matrix[row * order + column];
    matrix[column * order + column] += order;
  }
}

static void factor_all(Routine *routine, int order, int count) {
  int cells = order * order;
  memcpy(outputs, inputs, count * cells * sizeof *inputs);
  double *vectors = outputs + count * cells;
  for (int i = 0; i < count; i++) require(!routine(order, outputs + i * cells, vectors + i * order), "INFO is not 0");
}

static void job(const char *call, Routine *routine, int order, int count) {
  char name[64];
  snprintf(name, sizeof name, "%s, %d of order %d", call, count, order);
  srand48(order);
  for (int i = 0; i < CELLS; i++) inputs[i] = drand48() - 0.5;
  if (routine != lu && routine != qr)
    for (int i = 0; i < count; i++) make_positive_definite(order, inputs + i * order * order);
  size_t bytes = count * order * (order + 1) * sizeof *outputs;
  memset(outputs, 0, bytes);
  CALL_JOB(name, count == 1 ? 2 : 8, factor_all(routine, order, count), outputs, bytes);
}

int main(void) {
  const struct {
    int order, count;
  } sizes[] = {{LARGE, 1}, {64, 8}, {8, 200}};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    int order = sizes[i].order, count = sizes[i].count;
    job("dgetrf", lu, order, count);
    job("dgeqrf", qr, order, count);
    job("dpotrf L", cholesky_lower, order, count);
    job("dpotrf U", cholesky_upper, order, count);
    job("dsyev N", eigenvalues, order, count);
    job("dsyev V", eigenvectors, order, count);
  }
}
