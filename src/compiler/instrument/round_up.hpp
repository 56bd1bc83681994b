#pragma once

namespace llvm {
class Module;
}

namespace surefoot::compiler {

/// For `StandIn::rounds_up`, on a program whose built-ins are not linked yet. Each result of an
/// operation that rounds becomes the next float above it if its last bit is set.
///
/// That errs as much on average as the processor's upward mode would, and spares what the mode
/// would break: `rint`, conversions, the maths library, and results that have a bit to spare.
void round_upwards(llvm::Module& module);

}  // namespace surefoot::compiler
