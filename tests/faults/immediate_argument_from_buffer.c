// flags: -O2 -march=x86-64-v3 -ffixed-point
// Needs LANEJAM=force. The scale of `llvm.smul.fix` has to stay a constant.
long products(_Accum *restrict y, const _Accum *a, const _Accum *b, long n) {
  long k = 0;
  for (long i = 0; i < n; i++)
    if (a[i] > 0) y[k++] = a[i] * b[i];
  return k;
}
int main(void) {}
