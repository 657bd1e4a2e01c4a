// A loop is raced unless the user has chosen, or the program could tell the versions apart or may have no clock.
// RUN: %ir %avx2 %s | FileCheck %s --check-prefix=RACED
// RUN: %ir %s | FileCheck %s --check-prefix=RACED
// RUN: env LANEJAM=no-race %ir %avx2 %s | FileCheck %s --check-prefix=CHOSEN
// RUN: env LANEJAM=force %ir %avx2 %s | FileCheck %s --check-prefix=CHOSEN
// RUN: %ir %avx2 -ffreestanding %s | FileCheck %s --check-prefix=CHOSEN
// RUN: %ir %avx2 -fassociative-math -fno-signed-zeros %s | FileCheck %s --check-prefix=CHOSEN

// RACED: @lanejam.slots = internal global
// RACED-DAG: call i64 @llvm.readcyclecounter()
// RACED-DAG: call {{.*}} @lanejam.referee.
// RACED-DAG: call {{.*}} @smooth_columns.lanejam

// CHOSEN-NOT: {{lanejam.slots|readcyclecounter|referee}}
// CHOSEN: call {{.*}} @smooth_columns.lanejam
// CHOSEN-NOT: {{lanejam.slots|readcyclecounter|referee}}
void smooth_columns(long m, long n, const float *restrict x, float *restrict y) {
  for (long j = 0; j < n; j++) {
    float level = 0;
    for (long i = 0; i < m; i++) y[i * n + j] = level = level * 0.75f + x[i * n + j];
  }
}
