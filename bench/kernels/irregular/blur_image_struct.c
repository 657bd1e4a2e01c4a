// A clamped box blur on an image struct, whose fields every byte store might change.
// depth: 2
// inputs: radius = 2; pixels = ints(n * m, 0, 256); blurred = zeros(n * m)
struct image { int width, height; unsigned char *data; };
static int clamp(int v, int lo, int hi) { return v < lo ? lo : v > hi ? hi : v; }
__attribute__((noinline)) void blur(const struct image *in, struct image *out, int radius) {
  for (int y = 0; y < in->height; y++)
    for (int x = 0; x < in->width; x++) {
      int sum = 0, count = 0;
      for (int v = -radius; v <= radius; v++)
        for (int u = -radius; u <= radius; u++) {
          sum += in->data[clamp(y + v, 0, in->height - 1) * in->width + clamp(x + u, 0, in->width - 1)];
          count++;
        }
      out->data[y * out->width + x] = sum / count;
    }
}
void kernel(int n, int m, int radius, unsigned char *pixels, unsigned char *blurred) {
  struct image in = {m, n, pixels}, out = {m, n, blurred};
  blur(&in, &out, radius);
}
