// A loop with a volatile or atomic access is refused, even under `force`.
// RUN: env LANEJAM=force %remarks %avx2 %s 2>&1 | FileCheck %s --implicit-check-not=remark:

#define HOLD(load, store)                                                                                              \
  for (int i = 0, held = 0; i < n; i++) {                                                                              \
    int v = load;                                                                                                      \
    if (v) held = v;                                                                                                   \
    store;                                                                                                             \
  }

// CHECK-COUNT-6: remark: left as it is: it has a volatile or atomic access
void volatile_load(int n, volatile int *x, int *y) { HOLD(x[i], y[i] = held) }
void volatile_store(int n, int *x, volatile int *y) { HOLD(x[i], y[i] = held) }
void atomic_load(int n, int *x, int *y) { HOLD(__atomic_load_n(&x[i], __ATOMIC_RELAXED), y[i] = held) }
void atomic_store(int n, int *x, int *y) { HOLD(x[i], __atomic_store_n(&y[i], held, __ATOMIC_RELAXED)) }
void atomic_update(int n, int *x, int *y) { HOLD(x[i], __atomic_fetch_add(&y[i], held, __ATOMIC_RELAXED)) }
void fence(int n, int *x, int *y) { HOLD(x[i], y[i] = held; __atomic_thread_fence(__ATOMIC_SEQ_CST)) }

// CHECK: remark: left as it is: it has a volatile or atomic access
void volatile_nest(long m, long n, volatile float *a, float *y) {
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++) y[i] += a[j * n + i];
}
