#pragma once

#include <cstdint>

#include "surefoot/photon.hpp"

/// The kernel's algorithm as a plain loop on one core, for a pencil beam straight onto layers: the
/// same random numbers, weights, roulette and profiles. Returns the fraction absorbed.
double trace_in_a_plain_loop(const surefoot::photon::Scene& scene, std::uint64_t photons,
                             std::uint64_t seed);
