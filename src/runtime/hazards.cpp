#include "runtime/hazards.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "hal/accesses.hpp"
#include "hal/program_facts.hpp"
#include "source/variables.hpp"

namespace surefoot {
namespace {

/// Past this many ranges of one buffer, a queue's are joined.
constexpr std::size_t most_ranges = 32;

class HazardOrdering final : public BackendDecorator {
 public:
  using BackendDecorator::BackendDecorator;

  void submit(const Command& command, const Submission& how) override {
    const bool goes_first = !busy_.has_other_than(how.queue) && uncleared_.empty();
    if (goes_first) inner_->submit(command, how);
    accesses(command, how.facts, accesses_);
    if (!uncleared_.empty()) clear_before_first_use(how);
    if (const auto host = host_access(command)) add_host_access(*host);
    add_variables_access(command, how.facts);
    note_all(accesses_, how);
    if (!goes_first) inner_->submit(command, ordered_);
    if (const auto* allocate = std::get_if<Allocate>(&command)) note_allocation(*allocate);
    if (const auto* free = std::get_if<Free>(&command)) forget(free->buffer);
  }

  Result<std::optional<Completion>> wait(Deadline deadline) override {
    while (true) {
      auto next = inner_->wait(deadline);
      if (!next || !*next) return next;
      Queue& queue = queues_[(*next)->queue];
      if (++queue.reported == queue.submitted) busy_.erase((*next)->queue);
      if (queue.clearings.empty() || queue.clearings.front() != queue.reported) return next;
      queue.clearings.pop_front();
    }
  }

 private:
  /// The latest command of a queue to use a range.
  struct Use {
    Timepoint end;
    ByteRange range;
    bool writes = false;
  };

  struct Queue {
    std::uint64_t submitted = 0;
    std::uint64_t reported = 0;
    PerQueue<std::uint64_t> follows{};    ///< How far it has been made to wait for each other one.
    std::deque<std::uint64_t> clearings;  ///< The numbers of the commands that are our own.
  };

  struct Storage {
    BufferId buffer{};
    std::uint64_t size = 0;
  };

  void clear_before_first_use(const Submission& how) {
    for (const Access& access : accesses_) {
      const auto fresh = uncleared_.extract(access.buffer);
      if (!fresh || access.mode == AccessMode::lifetime ||
          (access.mode == AccessMode::overwrite && access.range.size() == fresh.mapped())) {
        continue;
      }
      const std::uint64_t size = fresh.mapped();
      note_all({{access.buffer, {0, size}, AccessMode::overwrite}}, how);
      ordered_.timed = Timed::no;
      inner_->submit(Fill{access.buffer, 0, size, Bytes(size % 4 == 0 ? 4 : 1)}, ordered_);
      queues_[how.queue].clearings.push_back(queues_[how.queue].submitted);
    }
  }

  /// Host memory counts as one more buffer, unless it is the memory of one.
  void add_host_access(Access access) {
    if (auto storage = storages_.upper_bound(access.range.begin); storage != storages_.begin()) {
      const auto& [address, owner] = *--storage;
      if (access.range.begin - address < owner.size) {
        access.buffer = owner.buffer;
        access.range = {access.range.begin - address, access.range.end - address};
        if (access.buffer == accesses_[0].buffer && access.range == accesses_[0].range) return;
      }
    }
    accesses_.push_back(access);
  }

  /// So do a program's variables, under an id from the other end of the range.
  void add_variables_access(const Command& command, const KernelFacts* facts) {
    const auto id_of = [](ProgramId program) {
      return BufferId{~static_cast<std::uint64_t>(program)};
    };
    if (const auto* launch = std::get_if<Launch>(&command)) {
      if (with_variables_.contains(launch->program) &&
          (facts == nullptr || facts->uses_program_variables))
        accesses_.push_back({id_of(launch->program), {0, 1}, AccessMode::update});
    } else if (const auto* build = std::get_if<Build>(&command)) {
      if (may_have_variables(*build->source)) with_variables_.insert(build->program);
    } else if (const auto* release = std::get_if<ReleaseProgram>(&command)) {
      with_variables_.erase(release->program);
      uses_.erase(id_of(release->program));
    }
  }

  /// Counts a command, and leaves in `ordered_` how it is to be submitted.
  void note_all(const std::vector<Access>& all, const Submission& how) {
    ordered_ = how;
    const Timepoint end{how.queue, ++queues_[how.queue].submitted};
    busy_.insert(how.queue);
    for (const Access& access : all) note(access, end);
  }

  void note(const Access& access, Timepoint end) {
    std::vector<Use>& uses = uses_[access.buffer];
    const bool is_crowded = uses.size() >= most_ranges;
    Use latest{end, access.range, access.writes()};
    std::erase_if(uses, [&](const Use& use) {
      if (use.end.count <= queues_[use.end.queue].reported) return true;
      if (use.end.queue != end.queue) {
        if ((use.writes || access.writes()) && use.range.overlaps(access.range)) {
          follow(end.queue, use.end);
        }
        return false;
      }
      if (use.writes != latest.writes) return false;
      if (is_crowded) latest.range = latest.range.joined(use.range);
      return latest.range.contains(use.range);
    });
    uses.push_back(latest);
  }

  void follow(QueueId queue, Timepoint earlier) {
    std::uint64_t& followed = queues_[queue].follows[earlier.queue];
    if (followed >= earlier.count) return;
    followed = earlier.count;
    std::erase_if(ordered_.after, [&](Timepoint point) { return point.queue == earlier.queue; });
    ordered_.after.push_back(earlier);
  }

  void note_allocation(const Allocate& allocate) {
    if (allocate.storage) {
      const auto address = reinterpret_cast<std::uintptr_t>(allocate.storage.get());
      storages_[address] = {allocate.buffer, allocate.size};
      addresses_[allocate.buffer] = address;
    }
    if (!device().shares_host_memory && device().starts_as_zeros(allocate.size)) {
      uncleared_[allocate.buffer] = allocate.size;
    }
  }

  void forget(BufferId buffer) {
    uses_.erase(buffer);
    if (const auto address = addresses_.extract(buffer)) storages_.erase(address.mapped());
  }

  PerQueue<Queue> queues_;
  QueueSet busy_;
  std::unordered_map<BufferId, std::vector<Use>> uses_;
  std::unordered_map<BufferId, std::uint64_t> uncleared_;  // Their sizes.
  std::map<std::uint64_t, Storage> storages_;              // By address.
  std::unordered_map<BufferId, std::uint64_t> addresses_;
  std::unordered_set<ProgramId> with_variables_;
  std::vector<Access> accesses_;  // These two are kept between commands to spare allocations.
  Submission ordered_;
};

class SerialQueues final : public BackendDecorator {
 public:
  using BackendDecorator::BackendDecorator;

  void submit(const Command& command, const Submission& how) override {
    queues_.push_back(how.queue);
    Submission serial = how;
    serial.queue = QueueId::context;
    serial.alone = true;
    serial.after.clear();
    inner_->submit(command, serial);
  }

  Result<std::optional<Completion>> wait(Deadline deadline) override {
    auto next = inner_->wait(deadline);
    if (next && *next) {
      (*next)->queue = queues_.front();
      queues_.pop_front();
    }
    return next;
  }

 private:
  std::deque<QueueId> queues_;
};

}  // namespace

std::unique_ptr<Backend> order_by_hazards(std::unique_ptr<Backend> backend) {
  return std::make_unique<HazardOrdering>(std::move(backend));
}

std::unique_ptr<Backend> serialise_queues(std::unique_ptr<Backend> backend) {
  return std::make_unique<SerialQueues>(std::move(backend));
}

}  // namespace surefoot
