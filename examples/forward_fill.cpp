// Fills each gap (NaN) in a series with the last reading before it.
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

[[gnu::noinline]] void forward_fill(const std::vector<double> &x, std::vector<double> &y) {
  double last = 0;
  for (std::size_t i = 0; i < x.size(); i++) {
    if (!std::isnan(x[i])) last = x[i];
    y[i] = last;
  }
}

int main() {
  constexpr int length = 16384, rounds = 10000;
  std::vector<double> readings(length), filled(length);
  std::minstd_rand generator;
  for (double &reading : readings) {
    auto random = generator();
    reading = random % 2 ? NAN : double(random % 1000);
  }
  double checksum = 0;
  for (int round = 0; round < rounds; round++) {
    forward_fill(readings, filled);
    checksum += filled[round];
  }
  std::printf("checksum %.0f\n", checksum);
}
