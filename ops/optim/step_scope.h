// Internal: how an optimizer records.
#pragma once

#include "ops/recording.h"

namespace brazen::optim {

// Spans one call of an optimizer, whose ops have neither history nor AMP.
class StepScope {
 public:
  StepScope(std::string_view op_name, Site site) : recording_(op_name, site) {
    flags().no_grad = true;
    flags().amp_reg = 0;
  }

  const Recording& recording() const { return recording_; }

 private:
  Recording recording_;
  FlagScope flags_;
};

}  // namespace brazen::optim
