// flags: -O2
// flags: -O2 -march=x86-64-v3
// flags: -O2 -march=x86-64-v4 -mavx512bf16
// A `__bf16` in a struct that is only passed on is no instruction's operand, but is converted if it crosses blocks.
#include <stdio.h>
#include <string.h>

typedef struct { long id; __bf16 scale; } Entry;

short in[64], out[64];
Entry stored;

__attribute__((noinline)) Entry look_up(void) { return stored; }

__attribute__((noinline)) Entry transpose(const short *restrict in, long pitch, short *restrict out) {
    Entry entry = look_up();
    for (int r = 0; r < 8; r++)
        for (int c = 0; c < 8; c++) out[8 * c + r] = in[r * pitch + c];
    return entry;
}

int main(void) {
    volatile unsigned short denormal = 1;
    unsigned short bits = denormal;
    memcpy(&stored.scale, &bits, 2);
    Entry entry = transpose(in, 8, out);
    memcpy(&bits, &entry.scale, 2);
    printf("%d %04x\n", out[13], bits);
}
