#include "run.hpp"

#include <algorithm>
#include <utility>

#include "common/program.hpp"
#include "common/progress.hpp"
#include "figure.hpp"
#include "platform/interrupt.hpp"
#include "sharing.hpp"

namespace surefoot::diffraction::cli {
namespace {

/// The first rank's part: files, messages and the progress bar.
class Recorder {
 public:
  Recorder(const Request& request, const Series& series)
      : series_(series), destination_(request, series), shows_progress_(!request.quiet) {
    if (request.plot) figure_.emplace(request, series);
  }

  void open(const Integrator& integrator, Notes notes) {
    axes_ = integrator.axes();
    notes.insert(notes.end(), integrator.notes().begin(), integrator.notes().end());
    destination_.open(axes_, std::move(notes));
    progress_.emplace("frames", series_.size(), shows_progress_ && series_.size() > 1);
  }

  void add(const Outcome& outcome) {
    destination_.add(done_, outcome);
    if (outcome.error.empty()) {
      if (figure_) figure_->add(done_, axes_, outcome.pattern);
    } else {
      const Origin origin = series_.origin(done_);
      progress_->erase();
      science::print_note(outcome.error + (origin.frames_in_file > 1
                                               ? " (frame " + std::to_string(origin.index) + ")"
                                               : ""));
      ++failed_;
    }
    progress_->update(++done_);
  }

  /// `finish` for a run that is failing, whose first error is the one to report.
  void finish_after_failure() {
    try {
      finish();
    } catch (const Error& error) {
      science::print_note(error.what());
    }
  }

  /// Keeps what there is, even if that is not all. Returns whether no frame failed.
  bool finish() {
    progress_.reset();
    const std::string of_all = " of " + std::to_string(series_.size()) + " frames";
    const std::size_t good = done_ - failed_;
    if (good > 0) destination_.commit();
    const std::string kept = good == 0 ? "nothing is written"
                                       : "the results of " + std::to_string(good) + " are written";
    if (done_ < series_.size()) {
      science::print_note("stopped after " + std::to_string(done_) + of_all + "; " + kept);
    } else if (failed_ > 0 && series_.size() > 1) {
      science::print_note(std::to_string(failed_) + of_all + " could not be read; " + kept);
    }
    if (figure_) figure_->write(axes_);
    return failed_ == 0;
  }

 private:
  const Series& series_;
  Destination destination_;
  std::optional<Figure> figure_;
  bool shows_progress_;
  std::optional<science::Progress> progress_;
  Axes axes_;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
};

/// One rank's share of the frames.
class Worker {
 public:
  Worker(const Request& request, const Job& job, const Series& series, const science::Ranks& ranks)
      : normalization_(request.normalization),
        uses_marks_(!request.keep_marked),
        stream_(series, job.shape, ranks.rank(), ranks.size()) {
    // A lone frame that is bad should not have to wait for the set-up to say so.
    if (series.size() == 1 && !stream_.done()) waiting_ = &stream_.next();
    integrator_.emplace(Context(request.device), job.geometry, job.shape, job.options);
  }

  [[nodiscard]] const Integrator& integrator() const { return *integrator_; }

  /// A frame that cannot be read is an outcome. A failure of the device is thrown.
  std::optional<Outcome> next() {
    if (waiting_ == nullptr && stream_.done()) return std::nullopt;
    const Frame* frame = std::exchange(waiting_, nullptr);
    try {
      if (frame == nullptr) frame = &stream_.next();
    } catch (const Error& error) {
      return Outcome{.pattern = {}, .error = error.what()};
    }
    if (uses_marks_ && !frame->marks.problem.empty()) {
      return Outcome{.pattern = {}, .error = frame->marks.problem};
    }
    return Outcome{.pattern = integrator_->integrate(*frame, normalization_), .error = {}};
  }

 private:
  double normalization_;
  bool uses_marks_;
  FrameStream stream_;
  const Frame* waiting_ = nullptr;
  std::optional<Integrator> integrator_;
};

}  // namespace

int run(const Request& request, const science::Ranks& ranks) {
  const Series series = agree_on_series(ranks, request.frames);
  std::optional<Recorder> recorder;
  std::optional<Worker> worker;
  ranks.together([&] {
    const Job job(request, series);
    if (ranks.is_first()) recorder.emplace(request, series);
    worker.emplace(request, job, series, ranks);
    os::catch_interrupts();
    if (recorder) recorder->open(worker->integrator(), job.notes);
  });

  const auto width = static_cast<std::size_t>(ranks.size());
  int stop_status = 0;
  for (std::size_t first = 0; first < series.size(); first += width) {
    stop_status = largest_of_all(ranks, os::interrupted_status());
    if (stop_status != 0) break;
    try {
      std::optional<Outcome> mine;
      ranks.together([&] { mine = worker->next(); });
      if (!recorder) {
        if (mine) send_outcome(ranks, *mine);
        continue;
      }
      recorder->add(*mine);
      for (std::size_t rank = 1; rank < std::min(width, series.size() - first); ++rank) {
        recorder->add(receive_outcome(ranks, static_cast<int>(rank)));
      }
    } catch (...) {
      if (recorder) recorder->finish_after_failure();
      throw;
    }
  }
  const bool all_were_read = !recorder || recorder->finish();
  if (stop_status != 0) return stop_status;
  return all_were_read ? 0 : science::exit_usage;
}

}  // namespace surefoot::diffraction::cli
