#include <tenon/tools/timing.hpp>

#include <cmath>
#include <fstream>
#include <string>

namespace tenon::tools {
namespace {

// Bucket k holds the times near `shortest * exp(k / resolution)`.
constexpr Seconds shortest{1e-9};
constexpr double resolution = 1024;
constexpr long bucket_count = 30 * 1024;

}  // namespace

Histogram::Histogram() : buckets_(bucket_count) {}

void Histogram::add(Seconds time) {
  const long bucket = std::lround(std::log(std::max(time / shortest, 1.0)) * resolution);
  ++buckets_[std::min(bucket, bucket_count - 1)];
  ++count_;
}

Seconds Histogram::quantile(double fraction) const {
  const double wanted = std::max(fraction * count_, 1.0);
  std::int64_t seen = 0;
  for (long bucket = 0; bucket < bucket_count; ++bucket) {
    seen += buckets_[bucket];
    if (seen >= wanted) return shortest * std::exp(bucket / resolution);
  }
  return {};
}

std::int64_t peak_resident_bytes() {
  // Not getrusage, whose peak starts from that of the process that launched this one.
  std::ifstream status("/proc/self/status");
  std::int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

std::int64_t batch_size(Seconds call) {
  using std::chrono::microseconds;
  if (call >= microseconds(1)) return 1;
  return std::lround(microseconds(4) / std::max(call, shortest));
}

}  // namespace tenon::tools
