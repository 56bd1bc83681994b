// The extension module surefoot._science._native.

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "common/progress.hpp"
#include "common/python/binding.hpp"
#include "platform/fork.hpp"
#include "platform/helper_process.hpp"
#include "surefoot/error.hpp"

namespace surefoot::science::python {
namespace {

constexpr std::chrono::milliseconds signal_period{50};

std::atomic<unsigned> forks = 0;
/// Counts forks and failures, after which a context may be dead.
std::atomic<unsigned> upsets = 0;
const os::ForkHandlers count_forks(nullptr, nullptr, [] {
  ++forks;
  ++upsets;
});

auto& parts() {
  static std::vector<std::pair<const char*, void (*)(nb::module_&)>> all;
  return all;
}

const char* name_of(Fault fault) {
  if (fault == Fault::caller) return "caller";
  if (fault == Fault::kernel) return "kernel";
  return fault == Fault::internal ? "internal" : "device";
}

void translate(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    ++upsets;
    try {
      const nb::object exception =
          nb::module_::import_("surefoot._science._errors")
              .attr("exception_for")(name_of(error.fault()), to_str(error.what()));
      PyErr_SetObject(exception.type().ptr(), exception.ptr());
    } catch (nb::python_error& instead) {
      instead.restore();
    }
  }
}

bool works(SharedContext& shared) {
  const unsigned now = upsets;
  if (shared.upsets_seen == now) return true;
  try {
    const nb::gil_scoped_release unlocked;
    shared.context.finish();
  } catch (const Error&) {
    return false;
  }
  shared.upsets_seen = now;
  return true;
}

void bind_context(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<SharedContext>(module, "Context")
      .def(
          "__init__",
          [](SharedContext* self, const std::string& device, bool doubles) {
            const unsigned now = upsets;
            const auto made = std::make_shared<std::optional<Context>>();
            run_interruptibly([=] { made->emplace(device, Requirements{.doubles = doubles}); });
            new (self) SharedContext{made->value(), now};
          },
          "device"_a, "doubles"_a, WithoutGil())
      .def("works", works, "False after a fork, or a failure that no device recovered from.")
      .def_prop_ro("device",
                   [](const SharedContext& self) { return to_str(self.context.device().id); });
}

}  // namespace

Part::Part(const char* name, void (*bind)(nb::module_&)) noexcept {
  parts().emplace_back(name, bind);
}

nb::str to_str(std::string_view text) {
  PyObject* const made =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace");
  if (made == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(made);
}

void check_signals() {
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point next;
  const auto now = Clock::now();
  if (now < next) return;
  next = now + signal_period;
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void run_interruptibly(std::function<void()> work) {
  std::packaged_task<void()> task(std::move(work));
  std::future<void> done = task.get_future();
  std::thread(std::move(task)).detach();
  while (done.wait_for(signal_period) != std::future_status::ready) check_signals();
  done.get();
}

unsigned fork_count() {
  return forks;
}

NB_MODULE(_native, module) {
  using namespace nb::literals;
  // Objects that live until the interpreter ends are no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_context(module);
  module.def(
      "progress_line",
      [](const std::string& unit, std::uint64_t done, std::uint64_t total, double seconds,
         std::size_t columns) { return progress_line(unit, done, total, seconds, columns); },
      "unit"_a, "done"_a, "total"_a, "seconds"_a, "columns"_a);
  module.def(
      "use_helper_program",
      [](const nb::bytes& path) { os::HelperProcess::use_program(to_string(path)); }, "path"_a);
  for (const auto& [name, bind] : parts()) {
    nb::module_ part = module.def_submodule(name);
    bind(part);
  }
}

}  // namespace surefoot::science::python
