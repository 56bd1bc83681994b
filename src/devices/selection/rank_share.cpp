#include "devices/selection/rank_share.hpp"

#include <algorithm>

#include "devices/selection/ranking.hpp"
#include "platform/launcher.hpp"

namespace surefoot::registry {

std::vector<Device> share_of_this_rank(std::vector<Device> listed) {
  if (listed.empty() || !is_gpu_or_accelerator(listed.front().kind)) return listed;
  const os::LocalRank rank = os::local_rank();
  const auto is_peer = [&](const Device& device) {
    // A processor's own small GPU may pass for a discrete one: Mesa's radeonsi never reports
    // unified memory (si_get.c in 25.0).
    const Device& best = listed.front();
    return device.kind == best.kind && device.ranks_last == best.ranks_last &&
           8 * speed_score(device) >= speed_score(best);
  };
  const auto peers = static_cast<std::size_t>(std::ranges::count_if(listed, is_peer));
  if (peers <= rank.own_gpus) return listed;  // The launcher has hidden the others.
  const std::size_t shares = std::min<std::size_t>(peers, rank.count);
  std::vector<Device> share;
  for (std::size_t place = 0; place < listed.size(); ++place) {
    if (place >= peers || place % shares == rank.index % shares) {
      share.push_back(std::move(listed[place]));
    }
  }
  return share;
}

}  // namespace surefoot::registry
