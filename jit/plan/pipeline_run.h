// One run of a pipeline: each thread takes a block of rows through every stage.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "jit/plan/plan.h"
#include "jit/products/call.h"

namespace brazen::jit {

class PipelineRun {
 public:
  // `buffers` are the plan's.
  PipelineRun(const Plan& plan, const PlannedKernel& kernel, std::span<const BufferRef> buffers)
      : plan_(plan), kernel_(kernel), pipeline_(kernel.pipeline.value()), buffers_(buffers) {}

  // In order. The words that stand for blocks are filled in later.
  void add_stage(const Launch& launch, std::vector<std::int64_t> words);
  void add_stage(const Launch& launch, std::vector<std::int64_t> words, const ProductCall& call);

  // Once the stages are there. Returns the scratch memory that each thread needs.
  std::int64_t lay_out();
  void run(char* scratch, std::int64_t scratch_stride) const;

 private:
  struct Stage {
    const Launch* launch;
    std::vector<std::int64_t> words;
    std::unique_ptr<cpu::RowSource> product{};
  };

  std::int64_t bytes_of_row(const PlannedPipeline::Block& block) const;
  std::int64_t margin_of(int stage) const;
  std::int64_t choose_block_rows() const;
  // Where row 0 of a block would be, when it holds those from `first` on.
  std::int64_t origin(int block, std::int64_t first, const char* scratch) const;
  void copy_out(int stage, std::int64_t first, std::int64_t end, const char* scratch) const;
  void run_block(std::int64_t block, char* scratch, std::vector<std::int64_t>& words) const;

  const Plan& plan_;
  const PlannedKernel& kernel_;
  const PlannedPipeline& pipeline_;
  std::span<const BufferRef> buffers_;
  std::vector<Stage> stages_;
  std::int64_t factor_bytes_ = 0;  // that each block reads
  std::int64_t rows_ = 0;
  std::int64_t block_rows_ = 0;
  std::vector<std::int64_t> block_offsets_;  // in a thread's scratch memory
};

}  // namespace brazen::jit
