#pragma once

// The instructions that a port to another processor changes.
#ifdef __aarch64__
#include "platform/arm64/cpu.hpp"
#else
#include "platform/x86/cpu.hpp"
#endif
