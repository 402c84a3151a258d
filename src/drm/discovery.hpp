// Finding the GPU, or why there is none.
#pragma once

#include <memory>
#include <vector>

#include "src/drm/node.hpp"

namespace cruller::drm {

struct Discovery {
  std::unique_ptr<Node> node;
  std::vector<std::string> obstacles;  // Why there is none, each with its cure.
};

// Opens the first supported GPU. A machine has at most one of these generations.
Discovery discover();

}  // namespace cruller::drm
