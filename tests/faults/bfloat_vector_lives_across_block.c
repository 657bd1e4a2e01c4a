// flags: -O2
// flags: -O2 -march=x86-64-v3
// flags: -O2 -march=x86-64-v4 -mavx512bf16
// A vector of `__bf16` is converted too if it crosses blocks.
#include <stdio.h>
#include <string.h>

typedef __bf16 Scale __attribute__((vector_size(16)));

__attribute__((noinline)) void transpose(const short *restrict in, long pitch, short *restrict out, Scale scale, Scale *copy) {
    for (int r = 0; r < 8; r++)
        for (int c = 0; c < 8; c++) out[8 * c + r] = in[r * pitch + c];
    *copy = scale;
}

short in[64], out[64];
volatile unsigned short denormal = 1, signalling = 0x7f81;

int main(void) {
    for (int i = 0; i < 64; i++) in[i] = i;
    unsigned short bits[16] = {denormal, signalling};
    Scale scale;
    memcpy(&scale, bits, sizeof scale);
    transpose(in, 8, out, scale, &scale);
    memcpy(bits, &scale, sizeof scale);
    printf("%d %04x %04x\n", out[13], bits[0], bits[1]);
}
