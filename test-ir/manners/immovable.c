// The vector code moves into a function of its own, which has another stack frame and other labels.
// RUN: env LANEJAM=force %remarks %avx2 %s 2>&1 | FileCheck %s

int callers(int n, const int *restrict x, void **restrict out) {
  int k = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} left as it is: it has an operation that depends on the function that it is in
  for (int i = 0; i < n; i++)
    if (x[i] > 0) out[k++] = __builtin_return_address(0);
  return k;
}

int labels(int n, const int *restrict x, void **restrict out) {
  int k = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} left as it is: it has the address of a label
  for (int i = 0; i < n; i++)
    if (x[i] > 0) out[k++] = &&done;
done:
  return k;
}

void use(int *);

// The lifetime of `last` starts in the loop, and vector code would not start it.
void outlives(int n, const int *restrict x, int *restrict y) {
  int sum = 0;
  // CHECK: left as it is: {{.*}}`last` lives on the stack for a single iteration
  for (int i = 0;;) {
    int last[4];
    y[i] = sum += x[i];
    if (++i == n) return use(last);
  }
}
