#include "recovery/analyser.hpp"

#include <CL/cl.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "support/running_time.hpp"

namespace surefoot {
namespace {

constexpr std::chrono::seconds analyser_idle_time{1};

std::shared_ptr<const ProgramFacts> facts_after_failure(std::string_view reason) {
  return std::make_shared<const ProgramFacts>(
      ProgramFacts{fmt::format("the CPU engine could not analyse it: {}", reason)});
}

}  // namespace

const ProgramFacts* PendingFacts::wait(Deadline deadline) const {
  if (get() != nullptr || process_.inherited()) return get();
  if (deadline == no_deadline) {
    fulfilled_.wait();
  } else {
    fulfilled_.wait_until(deadline);
  }
  return get();
}

void PendingFacts::fulfil(std::shared_ptr<const ProgramFacts> facts, bool may_be_retried) {
  may_be_retried_ = may_be_retried;
  facts_ = std::move(facts);
  ready_.store(facts_.get(), std::memory_order_release);
  promise_.set_value();
}

class Analyser::Service {
 public:
  Service(OpenEngine open_engine, Seconds time_limit)
      : open_engine_(std::move(open_engine)), time_limit_(time_limit) {}
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  ~Service() {
    {
      const std::scoped_lock lock(mutex_);
      is_closing_ = true;
    }
    wake_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

  void add(std::shared_ptr<const ProgramSource> source,
           const std::shared_ptr<PendingFacts>& answer) {
    const std::scoped_lock lock(mutex_);
    if (!is_running_) {
      if (thread_.joinable()) thread_.join();  // It has nothing left to do but return.
      try {
        thread_ = os::start_thread("surefoot-facts", [this] { serve(); });
      } catch (const std::system_error& error) {
        return answer->fulfil(facts_after_failure(error.what()), true);
      }
      is_running_ = true;
    }
    requests_.push_back({std::move(source), answer});
    wake_.notify_one();
  }

 private:
  struct Request {
    std::shared_ptr<const ProgramSource> source;
    std::weak_ptr<PendingFacts> answer;
  };

  void serve() {
    std::unique_lock lock(mutex_);
    while (!requests_.empty() || engine_) {
      wake_.wait_for(lock, analyser_idle_time, [&] { return is_closing_ || !requests_.empty(); });
      const std::deque<Request> taken = std::exchange(requests_, {});
      lock.unlock();
      for (const Request& request : taken) answer(request);
      if (taken.empty()) close_engine();
      lock.lock();
    }
    is_running_ = false;
  }

  void answer(const Request& request) {
    const auto pending = request.answer.lock();
    if (!pending) return;
    auto facts = analyse(request.source);
    // The worker may have been killed from outside, which says nothing of the program.
    if (!facts && facts.error().fault != Fault::timeout) facts = analyse(request.source);
    if (facts) return pending->fulfil(*std::move(facts));
    pending->fulfil(facts_after_failure(facts.error().message),
                    facts.error().fault != Fault::timeout);
  }

  Result<std::shared_ptr<const ProgramFacts>> analyse(
      const std::shared_ptr<const ProgramSource>& source) {
    Result<std::shared_ptr<const ProgramFacts>> facts =
        Error{Fault::internal, CL_OUT_OF_HOST_MEMORY, "the host ran out of memory"};
    try {
      facts = ask_engine(source);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the error stands.
    }
    if (!facts) close_engine();
    return facts;
  }

  Result<std::shared_ptr<const ProgramFacts>> ask_engine(
      const std::shared_ptr<const ProgramSource>& source) {
    const Error closed{Fault::timeout, CL_OUT_OF_RESOURCES, "its context was released first"};
    if (is_closing_) return closed;
    if (!engine_) {
      auto opened = open_engine_();
      SUREFOOT_TRY(opened);
      engine_ = *std::move(opened);
    }
    engine_->submit(Analyse{source}, {});
    RunningTime clock;
    for (Seconds spent{}; spent < time_limit_; spent += clock.lap()) {
      const auto completion = engine_->wait(clock.next_look(no_deadline));
      SUREFOOT_TRY(completion);
      if (*completion) return (*completion)->facts;
      if (is_closing_) return closed;
    }
    return make_error(Fault::timeout, CL_OUT_OF_RESOURCES, "it took over {} s",
                      time_limit_.count());
  }

  void close_engine() {
    if (engine_) engine_->abandon();
    engine_.reset();
  }

  OpenEngine open_engine_;
  Seconds time_limit_;
  std::unique_ptr<Backend> engine_;  ///< Only the thread uses it.

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Request> requests_;
  std::thread thread_;
  bool is_running_ = false;
  std::atomic<bool> is_closing_ = false;
};

Analyser::Analyser(OpenEngine open_engine, Seconds time_limit)
    : service_(std::make_unique<Service>(std::move(open_engine), time_limit)) {}

Analyser::~Analyser() {
  if (process_.inherited()) std::ignore = service_.release();
}

std::shared_ptr<const PendingFacts> Analyser::request(std::shared_ptr<const ProgramSource> source) {
  auto pending = std::make_shared<PendingFacts>();
  if (process_.inherited()) {
    pending->fulfil(facts_after_failure("the process has forked"));
  } else {
    service_->add(std::move(source), pending);
  }
  return pending;
}

}  // namespace surefoot
