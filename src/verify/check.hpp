#pragma once

#include <optional>
#include <string>

#include "hal/backend.hpp"

namespace surefoot::verify {

/// The submission of one of the caller's commands.
struct StreamPoint {
  std::uint64_t serial = 0;  ///< Counts them from 1.
  std::uint64_t position = 0;
  Deadline time;
};

inline void keep_earlier(std::optional<StreamPoint>& kept,
                         const std::optional<StreamPoint>& other) {
  if (other && (!kept || other->serial < kept->serial)) kept = other;
}

struct Finding {
  std::string message;  ///< As in "launching scale: its result is wrong: ...".
  bool is_curable = false;
  /// The first of other commands that the same fault may have struck unseen.
  std::optional<StreamPoint> first_alike;
};

/// Something that is being found out about the device, through commands of its own.
class Check {
 public:
  /// `since` is the first command that a failure puts in doubt.
  explicit Check(StreamPoint since) : since_(since) {}
  Check(const Check&) = delete;
  Check& operator=(const Check&) = delete;
  virtual ~Check() = default;

  /// Takes the completion of its oldest command.
  virtual void take(const Completion& completion) = 0;
  /// The device has refused the command that it follows.
  virtual void note_refusal() {}
  /// Learns of work that goes on elsewhere.
  virtual void poll() {}
  /// Whether a completion that depends on it must wait on, now that it has waited `time` more.
  virtual bool holds(Seconds /*time*/) { return true; }

  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] const std::optional<Finding>& finding() const { return finding_; }
  [[nodiscard]] StreamPoint since() const { return since_; }

  /// How far the results of the one command that it checks have got.
  Doubt::Reach reach = Doubt::Reach::device;
  /// That command's serial, or 0 if `reach` does not follow its results.
  std::uint64_t followed = 0;

 protected:
  void end(std::optional<Finding> finding = {}) {
    has_ended_ = true;
    finding_ = std::move(finding);
  }

 private:
  StreamPoint since_;
  bool has_ended_ = false;
  std::optional<Finding> finding_;
};

}  // namespace surefoot::verify
