// libFuzzer's entry point for the readers of text and XML. What they accept must be fit to use.
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <surefoot/scattering/data.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // libhdf5 parses those files, and is known not to survive every damage.
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (bytes.find("\x89HDF") != std::string_view::npos) return -1;

  for (const char* name : {"a.fit", "a.abs"}) {
    try {
      const auto found = surefoot::scattering::parse_data(name, bytes, {.data_set = "1"});
      const auto& points = found.points;
      if (points.q.empty() || found.intensity.size() != points.q.size()) std::abort();
      for (const auto* column : {&points.q, &points.qy, &points.dq, &points.dq_across,
                                 &points.slit_length, &found.intensity, &found.error}) {
        if (!column->empty() && column->size() != points.q.size()) std::abort();
        for (const double value : *column) {
          if (!std::isfinite(value)) std::abort();
        }
      }
    } catch (const surefoot::Error& error) {
      if (error.fault() != surefoot::Fault::caller) throw;
    }
  }
  return 0;
}
