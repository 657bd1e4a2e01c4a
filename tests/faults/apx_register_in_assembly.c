// flags: -O2 -march=x86-64-v3 -mapxf
// flags: -O2 -march=diamondrapids
// APX lets an "m" operand use r16 to r31, which `vmovdqu` cannot encode.
long mismatch(const char *a, const char *b, long n) {
  long i = 0;
  while (i < n && a[i] == b[i]) i++;
  return i;
}
long pick(const short *a, const int *b, short *restrict y, long n) {
  long k = 0;
  for (long i = 0; i < n; i++)
    if (b[i] > 0) y[k++] = a[i];
  return k;
}
int main(void) {}
