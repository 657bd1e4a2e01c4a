// A block that is over before the clock can time it runs without a race if its gain is certain. A longer one is raced.
// RUN: %ir %avx2 -O3 -DCOUNT=16 %s | FileCheck %s --check-prefix=BRIEF --implicit-check-not=lanejam.slots
// RUN: %ir %avx2 -O3 -DCOUNT=64 %s | FileCheck %s --check-prefix=LONG
#define ROW(r) r, r + 4, r + 1, r + 5, r + 2, r + 6, r + 3, r + 7

static const unsigned char order[64] = {ROW(8), ROW(0), ROW(24), ROW(16), ROW(40), ROW(32), ROW(56), ROW(48)};

// BRIEF: call {{.*}} @quantize.lanejam
// LONG: @lanejam.slots = internal global
// LONG: call {{.*}} @quantize.lanejam
void quantize(const short *restrict in, short *restrict out, const int *restrict scale, const int *restrict bias) {
#pragma nounroll
  for (int i = 0; i < COUNT; i++) {
    int at = order[i];
    int size = in[at] < 0 ? -in[at] : in[at];
    int level = (size * scale[at] + bias[at]) >> 17;
    if (level > 2047) level = 2047;
    out[i] = in[at] < 0 ? -level : level;
  }
}
