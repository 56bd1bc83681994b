#pragma once

#include "devices/inventory.hpp"

namespace surefoot::cli {

/// `registry::survey`, but Ctrl-C, SIGTERM and SIGHUP withdraw the notes of its probes before they
/// end the process. A machine that delivers those has not frozen, and the next boot must not think
/// so.
[[nodiscard]] registry::Inventory interruptible_survey(const Settings& settings,
                                                       registry::Scope scope,
                                                       registry::SurveyOptions options = {});

}  // namespace surefoot::cli
