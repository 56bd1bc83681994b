#include "devices/selection/rank_share.hpp"

#include <algorithm>

#include "platform/launcher.hpp"

namespace surefoot::registry {

std::vector<Device> share_of_this_rank(std::vector<Device> listed) {
  if (listed.empty() || !is_gpu_or_accelerator(listed.front().kind)) return listed;
  const os::LocalRank rank = os::local_rank();
  const auto is_peer = [&](const Device& device) {
    return device.kind == listed.front().kind && device.ranks_last == listed.front().ranks_last;
  };
  const auto peers = static_cast<std::size_t>(std::ranges::count_if(listed, is_peer));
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
