#include <tenon/tensor.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

namespace tenon {
namespace {

void check_rank(std::size_t rank) {
  if (rank > max_rank) {
    throw InputError(fmt::format("a tensor has {} axes, but the limit is {}", rank, max_rank));
  }
}

}  // namespace

std::int64_t element_count(std::span<const std::int64_t> extents) {
  // Leaves room to multiply by an element's size and to round up.
  constexpr std::int64_t limit = std::int64_t{1} << 56;
  std::int64_t nonzero = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 0) throw InputError(fmt::format("the shape {} has a negative extent", extents));
    if (extent == 0) continue;
    if (__builtin_mul_overflow(nonzero, extent, &nonzero) || nonzero > limit) {
      throw InputError(fmt::format("the shape {} has too many elements to address", extents));
    }
  }
  return std::ranges::contains(extents, 0) ? 0 : nonzero;
}

void check_element_count(std::span<const std::int64_t> extents, std::size_t count) {
  if (std::cmp_not_equal(element_count(extents), count)) {
    throw InputError(fmt::format("the shape {} needs {} elements, but {} were given", extents,
                                 element_count(extents), count));
  }
}

std::string describe(ElementType type, std::span<const std::int64_t> extents) {
  return fmt::format("{}[{}]", type, fmt::join(extents, ", "));
}

TensorView::TensorView(ElementType type, std::span<const std::int64_t> extents, const void* data,
                       bool writable)
    : type_(type),
      writable_(writable),
      rank_(extents.size()),
      byte_size_(element_count(extents) * size_of(type)),
      data_(static_cast<const std::byte*>(data)) {
  check_rank(rank_);
  if (byte_size_ > 0 && data == nullptr) {
    throw InputError(fmt::format("a view of {} has a null pointer", describe(type, extents)));
  }
  std::ranges::copy(extents, extents_.begin());
}

Tensor::Tensor(ElementType type, Extents extents) : Tensor(type, std::move(extents), nullptr) {
  data_ = allocate(byte_size());
}

Tensor::Tensor(ElementType type, Extents extents, std::shared_ptr<std::byte> data)
    : type_(type),
      extents_(std::move(extents)),
      size_(element_count(extents_)),
      data_(std::move(data)) {
  check_rank(extents_.size());
}

Tensor Tensor::zeros(ElementType type, Extents extents) {
  Tensor tensor(type, std::move(extents));
  std::fill_n(tensor.data(), tensor.byte_size(), std::byte{});
  return tensor;
}

Tensor Tensor::borrow(const TensorView& view) {
  return {view.type(), Extents(std::from_range, view.extents()),
          std::shared_ptr<std::byte>(std::shared_ptr<void>(), const_cast<std::byte*>(view.data()))};
}

Tensor Tensor::clone() const {
  Tensor copy(type_, extents_);
  std::copy_n(data(), byte_size(), copy.data());
  return copy;
}

Tensor Tensor::reshaped(Extents extents) const {
  check_element_count(extents, static_cast<std::size_t>(size_));
  return {type_, std::move(extents), data_};
}

bool operator==(const Tensor& left, const Tensor& right) {
  return left.type_ == right.type_ && left.extents_ == right.extents_ &&
         std::equal(left.data(), left.data() + left.byte_size(), right.data());
}

void Tensor::check_type(ElementType wanted) const {
  if (wanted != type_) {
    throw InputError(fmt::format("a tensor of {} was read as {}", type_, wanted));
  }
}

TensorView view(Tensor& tensor) {
  return {tensor.type(), tensor.extents(), tensor.data(), true};
}

TensorView view(const Tensor& tensor) {
  return {tensor.type(), tensor.extents(), tensor.data(), false};
}

bool has_nan(const Tensor& tensor) {
  return dispatch(tensor.type(), [&]<class T>(T) {
    return std::ranges::any_of(tensor.elements<T>(), [](T x) { return std::isnan(x); });
  });
}

bool all_finite(const Tensor& tensor) {
  return dispatch(tensor.type(), [&]<class T>(T) {
    return std::ranges::all_of(tensor.elements<T>(), [](T x) { return std::isfinite(x); });
  });
}

std::string format_as(const Tensor& tensor) {
  constexpr std::int64_t shown = 6;
  return dispatch(tensor.type(), [&]<class T>(T) {
    return fmt::format("{} {{{}{}}}", describe(tensor.type(), tensor.extents()),
                       fmt::join(tensor.elements<T>() | std::views::take(shown), ", "),
                       tensor.size() > shown ? ", ..." : "");
  });
}

}  // namespace tenon
