#include "cli/interruption.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <list>
#include <mutex>

namespace surefoot::cli {
namespace {

struct ProbeNote {
  std::string path;
  std::string text;
  const ProbeNote* earlier;
};

std::atomic<const ProbeNote*> latest_probe_note;

/// A note with another text is that of a process which came after our probe had ended.
void withdraw_notes_and_die(int signal) {
  for (const ProbeNote* note = latest_probe_note; note != nullptr; note = note->earlier) {
    std::array<char, 64> text{};
    if (readlink(note->path.c_str(), text.data(), text.size() - 1) > 0 &&
        note->text == text.data()) {
      unlink(note->path.c_str());
    }
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Handles those of the signals that are not ignored, as under nohup, for as long as it lives.
class NoteKeeper {
 public:
  NoteKeeper() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction before{};
      if (sigaction(signal, nullptr, &before) != 0 || before.sa_handler != SIG_DFL) continue;
      std::signal(handled_.emplace_back(signal), withdraw_notes_and_die);
    }
  }
  NoteKeeper(const NoteKeeper&) = delete;
  NoteKeeper& operator=(const NoteKeeper&) = delete;
  ~NoteKeeper() {
    for (const int signal : handled_) std::signal(signal, SIG_DFL);
    latest_probe_note = nullptr;
  }

  void add(const std::string& path, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    latest_probe_note = &notes_.emplace_back(ProbeNote{path, text, latest_probe_note});
  }

 private:
  std::vector<int> handled_;
  std::mutex mutex_;
  std::list<ProbeNote> notes_;
};

}  // namespace

registry::Inventory interruptible_survey(const Settings& settings, registry::Scope scope,
                                         registry::SurveyOptions options) {
  NoteKeeper keeper;
  options.before_note = std::bind_front(&NoteKeeper::add, &keeper);
  return registry::survey(settings, scope, options);
}

}  // namespace surefoot::cli
