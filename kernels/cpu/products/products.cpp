#include "kernels/cpu/products/products.h"

#include "kernels/cpu/products/convolution.h"
#include "kernels/cpu/products/product.h"

namespace brazen::cpu {
namespace {

std::unique_ptr<Product> make(const ProductLayout& layout, const ProductData& data, Use use) {
  if (layout.left.encoding == Encoding::bit_planes) return make_plane_product(layout, data);
  if (auto product = make_library_product(layout, data)) return product;
  if (auto product = make_row_product(layout, data)) return product;
  return make_matrix_product(layout, data, use);
}

// Callers count whole images where a convolution with channels first counts their groups.
class WholeImages final : public Product {
 public:
  WholeImages(std::unique_ptr<Product> by_groups, int64_t groups)
      : by_groups_(std::move(by_groups)), groups_(groups) {}

  int64_t row_count() const override { return by_groups_->row_count() / groups_; }

  void run(Range images, const void* left, void* result, int max_threads) const override {
    by_groups_->run({images.begin * groups_, images.end * groups_}, left, result, max_threads);
  }

 private:
  std::unique_ptr<Product> by_groups_;
  int64_t groups_;
};

std::unique_ptr<Product> make(const ConvolutionLayout& layout, const ProductData& data, Use use) {
  using enum ConvolutionLayout::Kind;
  auto product = layout.kind == input_gradient ? make_input_gradient(layout, data, use)
                                               : make_convolution(layout, data, use);
  if (layout.has_channels_last || layout.kind == weight_gradient || layout.groups == 1)
    return product;
  return std::make_unique<WholeImages>(std::move(product), layout.groups);
}

template <class Layout>
void run_whole(const Layout& layout, const ProductData& data) {
  const auto product = make(layout, data, Use::whole);
  product->run({0, product->row_count()}, data.left, data.result, kMaxThreads);
}

}  // namespace

void multiply(const ProductLayout& layout, const ProductData& data) { run_whole(layout, data); }

void convolve(const ConvolutionLayout& layout, const ProductData& data) { run_whole(layout, data); }

std::unique_ptr<RowSource> rows_of(const ProductLayout& layout, const ProductData& data) {
  return make(layout, data, Use::by_rows);
}

std::unique_ptr<RowSource> rows_of(const ConvolutionLayout& layout, const ProductData& data) {
  return make(layout, data, Use::by_rows);
}

}  // namespace brazen::cpu
