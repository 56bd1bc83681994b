#pragma once

namespace llvm {
class Module;
}

namespace surefoot::compiler {

/// Clang makes `p->y = v` a load of the whole vector and a store of it, which would undo another
/// item's write to `p->x`. This stores only the components that are assigned. It must see Clang's
/// output before any optimisation, when no other code has that form.
void narrow_component_stores(llvm::Module& module);

}  // namespace surefoot::compiler
