#include "backends/cpu/tuner.hpp"

#include "compiler/disk_cache.hpp"
#include "compiler/message.hpp"
#include "support/log.hpp"

namespace surefoot::engine {
namespace {

/// About what a small kernel takes to compile.
constexpr double ns_before_each_rival = 20e6;

std::string search_key(const Code& estimated) {
  return "widths of " + estimated->key;
}

}  // namespace

Tuner::Tuner(std::shared_ptr<compiler::CompiledProgram> program, const compiler::Kernel& kernel,
             compiler::LaunchFacts facts, Code estimated)
    : program_(std::move(program)),
      kernel_(kernel),
      facts_(std::move(facts)),
      estimated_(std::move(estimated)),
      best_(estimated_),
      search_{best_->shape.lanes, best_->shape.widths & ~best_->shape.lanes} {
  if (search_.untried != 0) recall();
}

compiler::LaunchFacts Tuner::facts_with(std::uint32_t lanes) const {
  compiler::LaunchFacts facts = facts_;
  facts.lanes = lanes == estimated_->shape.lanes ? 0 : lanes;
  return facts;
}

void Tuner::recall() {
  const auto kept = program_->disk_cache().find_bytes(search_key(estimated_));
  if (!kept || kept->size() != sizeof search_) return;
  WidthSearch earlier;
  compiler::unpack(*kept, earlier);
  if (auto code = program_->code(kernel_, facts_with(earlier.best))) {
    best_ = *std::move(code);
    search_ = earlier;
  }
}

void Tuner::note_launch(double ns, BackgroundJobs& jobs) {
  if (is_settled()) return;
  ns_since_order_ += ns;
  if (rival_) {
    ++trial_.launches;
    const WidthTrial::Verdict verdict = trial_.verdict();
    if (verdict == WidthTrial::Verdict::open) return;
    log(LogLevel::info, "kernel {}: a width of {} has {:.2f} times the speed of {}",
        kernel_.info.name, search_.rival(), trial_.gain(), search_.best);
    settle(verdict == WidthTrial::Verdict::rival_won);
  } else if (ordered_.valid() &&
             ordered_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    try {
      rival_ = ordered_.get();
    } catch (const std::future_error&) {
      return give_up();  // There is no thread for it.
    }
    if (!rival_) settle(false);
  }
  if (!rival_ && !ordered_.valid() && !is_settled() && ns_since_order_ >= ns_before_each_rival)
    order_rival(jobs);
}

void Tuner::give_up() {
  rival_ = nullptr;
  search_.untried = 0;
}

void Tuner::order_rival(BackgroundJobs& jobs) {
  const auto promise = std::make_shared<std::promise<Code>>();
  ordered_ = promise->get_future();
  ns_since_order_ = 0;
  jobs.post([promise, owner = std::weak_ptr(program_), kernel = &kernel_,
             facts = facts_with(search_.rival())](const std::stop_token& stop) {
    const auto program = owner.lock();
    if (!program) return;
    const auto code = program->code(*kernel, facts, {os::ChildServer::Priority::idle, stop});
    promise->set_value(code ? *code : nullptr);
  });
}

void Tuner::settle(bool rival_won) {
  search_.settle(rival_won);
  if (rival_won) best_ = rival_;
  rival_ = nullptr;
  trial_ = {};
  program_->disk_cache().store_bytes(search_key(estimated_), compiler::pack(search_));
}

}  // namespace surefoot::engine
