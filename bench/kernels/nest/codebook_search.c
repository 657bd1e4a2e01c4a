// The codeword with the least weighted error. Shape seen in: speech codecs.
// depth: 2
// inputs: dim = min(m, 16); words = n * m // max(dim, 1); book = rand(words * dim); target = rand(dim); weight = rand(dim); error = zeros(1)
int kernel(int words, int dim, const float *book, const float *target, const float *weight, float *error) {
  int best = 0;
  float least = 1e30f;
  for (int w = 0; w < words; w++) {
    float distance = 0;
    for (int j = 0; j < dim; j++) {
      float d = target[j] - *book++;
      distance += weight[j] * d * d;
    }
    if (distance < least) least = distance, best = w;
  }
  *error = least;
  return best;
}
