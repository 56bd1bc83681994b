// Reads HDF5 files in helper processes. Each question names its file, so any helper can answer it.
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "bitshuffle.hpp"
#include "hdf5.hpp"
#include "platform/fork.hpp"
#include "platform/helper_process.hpp"
#include "reader.hpp"
#include "surefoot/log.hpp"

namespace surefoot::diffraction {
namespace {

using os::Channel;
using os::HelperProcess;

constexpr const char* serving_argument = "--serve-hdf5-to-parent";

// Of processor time, so that a slow disk is not taken for a hang.
constexpr int seconds_to_open = 10;
constexpr int seconds_to_read = 60;

/// The file's path and the dataset's follow it.
struct Question {
  enum Kind : std::size_t { size, shape, pixels };
  Kind kind;
  std::size_t index;
  std::size_t opening;  // Counts the times that any file was opened, so none is stale.
  std::size_t path_length;
  std::size_t dataset_length;
};

/// An error's text follows it, or else the pixels, the masked runs and the marks' problem.
struct Answer {
  std::size_t error_length = 0;
  std::size_t frames = 0;
  Shape shape;
  std::size_t type = 0;
  std::size_t masked_runs = 0;
  std::size_t problem_length = 0;
};

template <typename T>
std::span<std::byte> bytes_of(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

std::span<std::byte> bytes_of(std::string& text) {
  return std::as_writable_bytes(std::span(text));
}

void serve_hdf5(Channel parent) {
  register_bitshuffle();
  std::unique_ptr<FrameReader> file;
  std::size_t opening = 0;
  Frame frame;
  Answer greeting;
  if (!parent.send(bytes_of(greeting))) return;
  for (Question question{}; parent.receive(bytes_of(question));) {
    std::string path(question.path_length, '\0');
    std::string dataset(question.dataset_length, '\0');
    if (!parent.receive(bytes_of(path)) || !parent.receive(bytes_of(dataset))) return;
    Answer answer;
    std::string error;
    std::span<const std::byte> pixels;
    Marks marks;
    try {
      os::limit_cpu_time(seconds_to_open);
      if (std::exchange(opening, question.opening) != question.opening) file.reset();
      if (!file) file = open_hdf5(path, dataset);
      answer.frames = file->size();
      if (question.kind != Question::size) {
        if (question.index >= answer.frames) science::reject_file(path, "it has shrunk");
        answer.shape = file->shape(question.index);
      }
      if (question.kind == Question::pixels) {
        os::limit_cpu_time(seconds_to_read);
        file->read(question.index, frame);
        answer.shape = frame.shape();
        answer.type = static_cast<std::size_t>(frame.type());
        pixels = frame.view().bytes();
        marks = std::move(frame.marks);
        answer.masked_runs = marks.masked.size();
        answer.problem_length = marks.problem.size();
      }
    } catch (const Error& failure) {
      error = failure.what();
    }
    answer.error_length = error.size();
    if (!parent.send(bytes_of(answer)) || !parent.send(bytes_of(error)) || !parent.send(pixels) ||
        !parent.send(std::as_bytes(std::span(marks.masked))) ||
        !parent.send(bytes_of(marks.problem))) {
      return;
    }
  }
}

/// The helpers that are not answering anyone. There are as many as were ever needed at once.
class Hdf5Helpers {
 public:
  static Hdf5Helpers& instance() {
    static Hdf5Helpers helpers;
    // A child that asked its parent's helpers would get some of its parent's answers.
    static const os::ForkHandlers start_afresh([] { helpers.mutex_.lock(); },
                                               [] { helpers.mutex_.unlock(); },
                                               [] {
                                                 helpers.idle_.clear();
                                                 helpers.mutex_.unlock();
                                               });
    return helpers;
  }

  /// These give null if none can be started.
  static std::unique_ptr<HelperProcess> start() {
    auto helper = HelperProcess::start(serving_argument);
    Answer greeting;
    return helper && helper->channel().receive(bytes_of(greeting)) ? std::move(helper) : nullptr;
  }
  std::unique_ptr<HelperProcess> take() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      auto helper = std::move(idle_.back());
      idle_.pop_back();
      return helper;
    }
    return start();
  }

  void give_back(std::unique_ptr<HelperProcess> helper) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(helper));
  }

  std::atomic<bool> are_wanted = false;
  std::atomic<std::size_t> openings = 0;

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<HelperProcess>> idle_;
};

class GuardedHdf5Reader : public FrameReader {
 public:
  GuardedHdf5Reader(std::string path, std::string dataset)
      : path_(std::move(path)),
        dataset_(std::move(dataset)),
        opening_(++Hdf5Helpers::instance().openings),
        size_(ask(Question::size, 0, nullptr).frames) {}

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] Shape shape(std::size_t index) const override {
    return ask(Question::shape, index, nullptr).shape;
  }
  void read(std::size_t index, Frame& target) const override {
    ask(Question::pixels, index, &target);
  }

 private:
  /// An earlier file may have corrupted a helper, so a crash counts only if a new one repeats it.
  Answer ask(Question::Kind kind, std::size_t index, Frame* target) const {
    Hdf5Helpers& helpers = Hdf5Helpers::instance();
    const Question question{kind, index, opening_, path_.size(), dataset_.size()};
    for (bool is_retry = false;; is_retry = true) {
      auto helper = is_retry ? Hdf5Helpers::start() : helpers.take();
      if (!helper) science::reject_file(path_, "no process could be started to read it");
      std::string error;
      if (const auto answer = converse(helper->channel(), question, error, target)) {
        helpers.give_back(std::move(helper));
        if (!error.empty()) refuse(escaped(error));
        return *answer;
      }
      if (helper->stop()) {
        science::reject_file(path_, "damaged: libhdf5 does not finish reading it");
      }
      if (is_retry) science::reject_file(path_, "damaged: libhdf5 crashed while reading it");
    }
  }

  /// Nothing if the helper has failed.
  std::optional<Answer> converse(Channel channel, Question question, std::string& error,
                                 Frame* target) const {
    std::string names = path_ + dataset_;
    Answer answer;
    if (!channel.send(bytes_of(question)) || !channel.send(bytes_of(names)) ||
        !channel.receive(bytes_of(answer)) || answer.error_length > 1 << 20 ||
        answer.problem_length > 1 << 20 || answer.masked_runs > most_pixels) {
      return std::nullopt;
    }
    error.resize(answer.error_length);
    const auto rest = error.empty() && target != nullptr
                          ? target->reset(answer.shape, static_cast<PixelType>(answer.type))
                          : bytes_of(error);
    if (!channel.receive(rest)) return std::nullopt;
    if (!error.empty() || target == nullptr) return answer;
    Marks& marks = target->marks;
    marks.masked.resize(answer.masked_runs);
    marks.problem.resize(answer.problem_length);
    const bool is_whole = channel.receive(std::as_writable_bytes(std::span(marks.masked))) &&
                          channel.receive(bytes_of(marks.problem));
    return is_whole ? std::optional(answer) : std::nullopt;
  }

  std::string path_;
  std::string dataset_;
  std::size_t opening_;
  std::size_t size_;
};

}  // namespace

void guard_against_hdf5(int argc, char** argv) {
  H5dont_atexit();
  if (argc == 2 && std::strcmp(argv[1], serving_argument) == 0) {
    serve_hdf5(os::become_helper());
    std::_Exit(0);
  }
  Hdf5Helpers::instance().are_wanted = true;
}

std::unique_ptr<FrameReader> open_hdf5_guarded(const std::string& path,
                                               const std::string& dataset) {
  Hdf5Helpers& helpers = Hdf5Helpers::instance();
  auto helper = helpers.are_wanted ? helpers.take() : nullptr;
  if (!helper) return open_hdf5(path, dataset);
  helpers.give_back(std::move(helper));
  return std::make_unique<GuardedHdf5Reader>(path, dataset);
}

}  // namespace surefoot::diffraction
