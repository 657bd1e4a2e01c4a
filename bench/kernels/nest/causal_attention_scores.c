// Scaled dot products of each query with the keys up to it, and each row's maximum. Shape seen in: small transformer runtimes.
// depth: 3
// inputs: tokens = int((2 * n * m) ** 0.5); q = rand(tokens * k) - 0.5; keys = rand(tokens * k) - 0.5; scale = 0.125; scores = zeros(tokens * tokens); peak = zeros(tokens)
void kernel(int tokens, int k, const float *q, const float *keys, float scale, float *scores, float *peak) {
  for (int t = 0; t < tokens; t++) {
    float highest = -1e9f;
    for (int s = 0; s <= t; s++) {
      float dot = 0;
      for (int i = 0; i < k; i++) dot += q[t * k + i] * keys[s * k + i];
      dot *= scale;
      if (dot > highest) highest = dot;
      scores[t * tokens + s] = dot;
    }
    peak[t] = highest;
  }
}
