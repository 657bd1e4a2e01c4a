// A filter whose history is a ring buffer in a struct: each sample is pushed, and the taps walk back with a wrap.
// depth: 2
// inputs: x = rand(n); taps = rand(m); history = rand(m); y = zeros(n)
struct filter { float *history; const float *taps; int length, at; };
__attribute__((noinline)) void run(struct filter *f, const float *x, float *y, int n) {
  for (int i = 0; i < n; i++) {
    f->history[f->at] = x[i];
    float sum = 0;
    int index = f->at;
    for (int t = 0; t < f->length; t++) {
      sum += f->taps[t] * f->history[index];
      if (--index < 0) index = f->length - 1;
    }
    if (++f->at >= f->length) f->at = 0;
    y[i] = sum;
  }
}
void kernel(int n, int m, const float *x, const float *taps, float *history, float *y) {
  struct filter f = {history, taps, m, 0};
  if (m > 0) run(&f, x, y, n);
}
