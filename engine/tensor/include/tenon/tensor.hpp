#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tenon/element_type.hpp>
#include <tenon/error.hpp>

namespace tenon {

/// The most axes that a tensor may have.
inline constexpr int max_rank = 16;

/// The sizes of a tensor's axes, all known.
using Extents = std::vector<std::int64_t>;

/// The product of `extents`. Throws InputError for a negative extent or a product that overflows.
std::int64_t element_count(std::span<const std::int64_t> extents);

/// A type with its extents, as in "f32[2, 3]".
std::string describe(ElementType type, std::span<const std::int64_t> extents);

inline constexpr std::int64_t cache_line = 64;

/// `bytes` of uninitialised memory, aligned to a cache line, and on huge pages if it is large.
std::shared_ptr<std::byte> allocate(std::int64_t bytes);

/// A dense row-major array in someone else's memory. Making or copying one allocates nothing.
class TensorView {
 public:
  TensorView(ElementType type, std::span<const std::int64_t> extents, const void* data,
             bool writable);

  ElementType type() const { return type_; }
  std::span<const std::int64_t> extents() const { return std::span(extents_).first(rank_); }
  const std::byte* data() const { return data_; }
  bool writable() const { return writable_; }
  std::int64_t byte_size() const { return byte_size_; }

 private:
  ElementType type_;
  bool writable_;
  std::size_t rank_;
  std::int64_t byte_size_;
  const std::byte* data_;
  std::array<std::int64_t, max_rank> extents_{};
};

/// Views the array at `data`, which must hold as many elements as `extents` asks for.
template <Element T>
TensorView view(T* data, std::span<const std::int64_t> extents) {
  return {element_type_of<T>, extents, data, !std::is_const_v<T>};
}
template <Element T>
TensorView view(T* data, std::initializer_list<std::int64_t> extents) {
  return view(data, std::span(extents));
}

/// Throws InputError unless `extents` covers exactly `count` elements.
void check_element_count(std::span<const std::int64_t> extents, std::size_t count);

/// Views a container such as std::vector or std::array, whose size must suit `extents`.
template <std::ranges::contiguous_range Range>
  requires std::ranges::borrowed_range<Range> && std::is_class_v<std::remove_cvref_t<Range>>
TensorView view(Range&& elements, std::initializer_list<std::int64_t> extents) {
  check_element_count(std::span(extents), std::ranges::size(elements));
  return view(std::ranges::data(elements), extents);
}

/// A dense row-major array. Copies share their elements; `clone` makes a separate one.
class Tensor {
 public:
  /// An empty vector of f32.
  Tensor() = default;
  /// Uninitialised elements.
  Tensor(ElementType type, Extents extents);
  /// The elements at `data`, which stay alive as long as the pointer keeps them.
  Tensor(ElementType type, Extents extents, std::shared_ptr<std::byte> data);

  static Tensor zeros(ElementType type, Extents extents);
  /// Shares the memory of `view` without owning it.
  static Tensor borrow(const TensorView& view);

  /// A copy of `elements`, whose number must suit `extents`.
  template <std::ranges::sized_range Range>
  static Tensor of(Extents extents, const Range& elements) {
    using T = std::ranges::range_value_t<Range>;
    check_element_count(extents, std::ranges::size(elements));
    Tensor tensor(element_type_of<T>, std::move(extents));
    std::ranges::copy(elements, tensor.elements<T>().begin());
    return tensor;
  }
  template <Element T>
  static Tensor of(Extents extents, std::initializer_list<T> elements) {
    return of(std::move(extents), std::span(elements));
  }
  /// A copy of `elements`, with one axis.
  template <std::ranges::sized_range Range>
  static Tensor list(const Range& elements) {
    return of({std::ranges::ssize(elements)}, elements);
  }
  template <Element T>
  static Tensor scalar(T element) {
    return of({}, {element});
  }

  ElementType type() const { return type_; }
  const Extents& extents() const { return extents_; }
  int rank() const { return static_cast<int>(extents_.size()); }
  /// The number of elements.
  std::int64_t size() const { return size_; }
  std::int64_t byte_size() const { return size_ * size_of(type_); }

  std::byte* data() { return data_.get(); }
  const std::byte* data() const { return data_.get(); }
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(data()), static_cast<std::size_t>(byte_size())};
  }
  /// Whether the elements are someone else's, who may free them.
  bool is_borrowed() const { return data_.use_count() == 0; }

  /// The elements. Throws InputError unless T is their type.
  template <Element T>
  std::span<T> elements() {
    check_type(element_type_of<T>);
    return {reinterpret_cast<T*>(data()), static_cast<std::size_t>(size_)};
  }
  template <Element T>
  std::span<const T> elements() const {
    check_type(element_type_of<T>);
    return {reinterpret_cast<const T*>(data()), static_cast<std::size_t>(size_)};
  }

  /// The element at a row-major position, converted to T by static_cast.
  template <Element T>
  T at(std::int64_t position) const {
    return dispatch(type_, [&]<class Stored>(Stored) {
      return static_cast<T>(elements<Stored>()[static_cast<std::size_t>(position)]);
    });
  }

  Tensor clone() const;
  /// The same elements, shared, under other extents.
  Tensor reshaped(Extents extents) const;

  /// Whether type, extents and every bit agree.
  friend bool operator==(const Tensor& left, const Tensor& right);

 private:
  void check_type(ElementType wanted) const;

  ElementType type_ = f32;
  Extents extents_{0};
  std::int64_t size_ = 0;
  std::shared_ptr<std::byte> data_;
};

TensorView view(Tensor& tensor);
TensorView view(const Tensor& tensor);

bool has_nan(const Tensor& tensor);
/// Whether it holds no NaN and no infinity.
bool all_finite(const Tensor& tensor);

/// The type, the extents and the first few elements.
std::string format_as(const Tensor& tensor);

/// Tensors by name: the inputs or the outputs of a run.
using Tensors = std::map<std::string, Tensor, std::less<>>;

}  // namespace tenon
