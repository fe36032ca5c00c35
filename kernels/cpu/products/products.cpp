#include "kernels/cpu/products/products.h"

#include "kernels/cpu/products/convolution.h"
#include "kernels/cpu/products/product.h"

namespace brazen::cpu {
namespace {

std::unique_ptr<Product> make(const ProductLayout& layout, const ProductData& data, Use use) {
  if (layout.left.encoding == Encoding::bit_planes) return make_plane_product(layout, data);
  if (auto product = make_library_product(layout, data)) return product;
  return make_matrix_product(layout, data, use);
}

std::unique_ptr<Product> make(const ConvolutionLayout& layout, const ProductData& data, Use use) {
  if (layout.kind == ConvolutionLayout::Kind::input_gradient) {
    return make_input_gradient(layout, data, use);
  }
  return make_convolution(layout, data, use);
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
