#pragma once

// The instructions that a port to another processor changes.
#include "platform/x86/cpu.hpp"
