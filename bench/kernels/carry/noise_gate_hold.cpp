// A gate that stays open for a number of samples after the last loud one; the timer is a member. Shape seen in: audio plug-ins.
// inputs: in_ = flags(n, p) * 0.6 + 0.1 * rand(n); out = zeros(n); timer = np.array([2]); threshold = 0.5; hold = 12
#include <cmath>
namespace {
class Gate {
public:
  void render(const float *in, float *out, int frames, float threshold, int hold) {
    for (int i = 0; i < frames; ++i) {
      if (std::abs(in[i]) > threshold) remaining_ = hold;
      else if (remaining_ > 0) --remaining_;
      out[i] = remaining_ > 0 ? in[i] : 0.0f;
    }
  }

private:
  int remaining_;
};
}
extern "C" void kernel(int n, const float *in_, float *out, int *timer, float threshold, int hold) {
  reinterpret_cast<Gate *>(timer)->render(in_, out, n, threshold, hold);
}
