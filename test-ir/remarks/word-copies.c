// The inner loop of a word is unrolled. The explanation must name the copy of a load as it names the load.
// RUN: rm -f %t && env LANEJAM_RECORDS=%t %remarks %avx2 %s 2>&1 | FileCheck %s --implicit-check-not='internal error'
// RUN: env LANEJAM=print %remarks %avx2 %s 2>&1 | FileCheck %s --implicit-check-not='internal error'

void pack(unsigned *restrict out, int *restrict x, long n) {
  // CHECK: word-copies.c:[[@LINE+2]]:3: remark:
#pragma nounroll_and_jam
  for (long i = 0; i < n; i += 32) {
    unsigned word = 0;
    long length = n - i < 32 ? n - i : 32;
    for (long j = 0; j < length; j++) word |= (unsigned)(x[i + j] > 7) << j;
    out[i / 32] = word;
    x[i + 33] = word;
  }
}
