// The SLP vectorizer leaves out a function that holds only a plan, but not its caller, and not a fallback.
// RUN: env LANEJAM=force %ir %avx2 -Xclang -fdebug-pass-manager %s 2>&1 | FileCheck %s --check-prefixes=CHECK,PLAN
// RUN: %ir %avx2 -Xclang -fdebug-pass-manager %s 2>&1 | FileCheck %s --check-prefixes=CHECK,FALLBACK

// CHECK: Running pass: SLPVectorizerPass on prefix_sums {{.}}
// PLAN: Skipping pass: SLPVectorizerPass on prefix_sums.lanejam
// FALLBACK: Running pass: SLPVectorizerPass on prefix_sums.lanejam
void prefix_sums(long n, const int *restrict x, int *restrict y) {
  int sum = 0;
  for (long i = 0; i < n; i++) y[i] = sum += x[i];
}
