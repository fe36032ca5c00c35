#include "jit/plan/pipeline_run.h"

#include <algorithm>
#include <utility>

#include "core/interruption.h"
#include "kernels/cpu/parallel.h"

namespace brazen::jit {
namespace {

// A block should fit the second-level cache, but each one reads all of every right factor.
constexpr std::int64_t kBlockBytes = 256 << 10;
constexpr std::int64_t kFewestRows = 96;
constexpr std::int64_t kFewestRowsForLargeFactors = 256;
constexpr std::int64_t kMostRows = 384;
// The rows of a register tile divide this.
constexpr std::int64_t kRowMultiple = 12;
constexpr std::int64_t kCacheLine = 64;

std::int64_t divide_up(std::int64_t count, std::int64_t unit) { return (count + unit - 1) / unit; }
std::int64_t round_up(std::int64_t count, std::int64_t unit) {
  return divide_up(count, unit) * unit;
}

}  // namespace

void PipelineRun::add_stage(const Launch& launch, std::vector<std::int64_t> words) {
  stages_.push_back({&launch, std::move(words)});
}

void PipelineRun::add_stage(const Launch& launch, std::vector<std::int64_t> words,
                            const ProductCall& call) {
  words[ProductCall::kLeftWord] = reinterpret_cast<std::int64_t>(call.data().left);
  factor_bytes_ += call.right_bytes();
  stages_.push_back({&launch, std::move(words), call.rows()});
}

std::int64_t PipelineRun::lay_out() {
  const PlannedPipeline& pipeline = kernel_.pipeline.value();
  rows_ = plan_.sizes[pipeline.rows];
  std::int64_t quantum = 1;
  std::int64_t bytes = 0;
  for (const Stage& stage : stages_) {
    if (stage.product) {
      quantum = std::max(quantum, stage.product->row_quantum());
    } else {
      bytes = std::max(bytes, plan_.sizes[stage.launch->scratch_bytes]);
    }
  }
  std::int64_t row_bytes = 0;
  for (const int buffer : kernel_.first_writes)
    row_bytes += plan_.sizes[plan_.buffers[buffer].bytes] / rows_;
  for (const int buffer : pipeline.blocks)
    row_bytes += plan_.sizes[plan_.buffers[buffer].bytes] / rows_;
  const bool is_images = pipeline.has_images_as_rows;
  const std::int64_t fewest =
      factor_bytes_ > kBlockBytes * 2 ? kFewestRowsForLargeFactors : kFewestRows;
  const std::int64_t most = std::clamp(kBlockBytes / row_bytes, is_images ? 1 : fewest, kMostRows);
  const std::int64_t blocks = round_up(divide_up(rows_, most), cpu::thread_count());
  // With one block for each thread, an even share counts for more than whole tiles.
  if (quantum == 1 && !is_images && blocks > cpu::thread_count()) quantum = kRowMultiple;
  block_rows_ = round_up(divide_up(rows_, blocks), quantum);
  for (const int buffer : pipeline.blocks) {
    block_offsets_.push_back(round_up(bytes, kCacheLine));
    bytes =
        block_offsets_.back() + block_rows_ * (plan_.sizes[plan_.buffers[buffer].bytes] / rows_);
  }
  return round_up(bytes, kCacheLine);
}

// A stage indexes a block as it would the whole array, from where that would begin.
void PipelineRun::run_block(std::int64_t block, char* scratch,
                            std::vector<std::int64_t>& words) const {
  const std::int64_t first = block * block_rows_;
  const std::int64_t end = std::min(first + block_rows_, rows_);
  for (const auto& [launch, own_words, product] : stages_) {
    words = own_words;
    for (std::size_t word = 0; word < words.size(); ++word) {
      const auto [kind, id] = launch->arguments[word];
      if (kind != LaunchArgument::Kind::block) continue;
      const int buffer = kernel_.pipeline.value().blocks[id];
      words[word] = reinterpret_cast<std::int64_t>(scratch + block_offsets_[id]) -
                    first * (plan_.sizes[plan_.buffers[buffer].bytes] / rows_);
    }
    if (product) {
      // NOLINTBEGIN(performance-no-int-to-ptr): a launch's words are untyped.
      product->compute(first, end, reinterpret_cast<void*>(words[ProductCall::kLeftWord]),
                       reinterpret_cast<void*>(words[ProductCall::kResultWord]));
      // NOLINTEND(performance-no-int-to-ptr)
    } else {
      const std::int64_t tasks_in_row = plan_.sizes[launch->task_count] / rows_;
      launch->run(words.data(), first * tasks_in_row, end * tasks_in_row, scratch);
      check_interrupt();
    }
  }
}

void PipelineRun::run(char* scratch, std::int64_t scratch_stride) const {
  cpu::parallel_for(divide_up(rows_, block_rows_), cpu::thread_count(),
                    [&](std::int64_t begin, std::int64_t end, int thread) {
                      std::vector<std::int64_t> words;
                      for (std::int64_t block = begin; block < end; ++block) {
                        run_block(block, scratch + thread * scratch_stride, words);
                      }
                    });
}

}  // namespace brazen::jit
