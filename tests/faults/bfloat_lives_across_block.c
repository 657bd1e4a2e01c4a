// flags: -O2
// flags: -O2 -march=x86-64-v3
// flags: -O2 -march=x86-64-v4 -mavx512bf16
// LLVM converts a `__bf16` that crosses blocks to float and back, which needs a library call or flushes a denormal.
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) void transpose(const short *restrict in, long pitch, short *restrict out, __bf16 scale, __bf16 *copy) {
    for (int r = 0; r < 8; r++)
        for (int c = 0; c < 8; c++) out[8 * c + r] = in[r * pitch + c];
    *copy = scale;
}

short in[64], out[64];
volatile unsigned short denormal = 1;

int main(void) {
    for (int i = 0; i < 64; i++) in[i] = i;
    unsigned short bits = denormal;
    __bf16 scale;
    memcpy(&scale, &bits, 2);
    transpose(in, 8, out, scale, &scale);
    memcpy(&bits, &scale, 2);
    printf("%d %04x\n", out[13], bits);
}
