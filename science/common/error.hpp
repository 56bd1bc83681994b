#pragma once

#include "surefoot/error.hpp"

namespace surefoot::science {

// src/support has an Error and a Fault too, in namespace surefoot. Here they are the public ones.
using v1::Error;
using v1::Fault;

}  // namespace surefoot::science
