#include "compiler/frontend/clang.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "compiler/frontend/asm_constraints.hpp"
#include "compiler/frontend/builtin_overloads.hpp"
#include "compiler/frontend/sampler_variables.hpp"
#include "compiler/frontend/unsupported.hpp"

asm(".pushsection .rodata\n"
    "surefoot_base_header:\n"
    ".incbin \"" SUREFOOT_BASE_HEADER
    "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char surefoot_base_header[];

namespace surefoot::compiler {
namespace {

constexpr const char* header_directory = "/<surefoot>";
constexpr const char* source_name = "program.cl";

/// Empty for all but numbers and vectors.
std::string number_name(clang::QualType type) {
  std::string lanes;
  if (const auto* vector = type->getAs<clang::VectorType>()) {
    lanes = std::to_string(vector->getNumElements());
    type = vector->getElementType();
  }
  if (!type->isBuiltinType()) return {};
  std::string name = type.getCanonicalType()->getCanonicalTypeInternal().getAsString();
  if (name.starts_with("unsigned ")) name.replace(0, name.find(' ') + 1, "u");
  return name + lanes;
}

/// The type of which an array of `type` is also an array. Empty if fields differ or leave gaps.
std::string component_name(clang::QualType type, const clang::ASTContext& ast) {
  constexpr std::int64_t largest_struct = 1 << 20;  // Which bounds the number of fields.
  type = ast.getBaseElementType(type).getAtomicUnqualifiedType();
  if (const auto* numbered = type->getAs<clang::EnumType>()) {
    if (numbered->getDecl()->isComplete()) type = numbered->getDecl()->getIntegerType();
  }
  const clang::RecordType* record = type->getAsStructureType();
  if (record == nullptr) return number_name(type);
  const auto size = ast.getTypeSizeInCharsIfKnown(type);
  if (!size || size->isZero() || size->getQuantity() > largest_struct) return {};
  std::string common;
  clang::CharUnits filled;
  for (const clang::FieldDecl* field : record->getDecl()->fields()) {
    std::string name = component_name(field->getType(), ast);
    // Only vectors of three differ from arrays of their scalars.
    if (!name.ends_with('3')) name = llvm::StringRef(name).rtrim("0123456789").str();
    if (name.empty() || (!common.empty() && name != common)) return {};
    common = name;
    filled += ast.getTypeSizeInChars(field->getType());
  }
  return filled == *size ? common : "";
}

/// IR's pointers have no types, so these must come from the syntax tree.
void describe_elements(const clang::FunctionDecl& declaration, llvm::Function& kernel) {
  llvm::LLVMContext& context = kernel.getContext();
  std::vector<llvm::Metadata*> names;
  std::vector<llvm::Metadata*> sizes;
  std::vector<llvm::Metadata*> components;
  for (const clang::ParmVarDecl* parameter : declaration.parameters()) {
    clang::QualType type = parameter->getType();
    if (type->isPointerType()) type = type->getPointeeType().getAtomicUnqualifiedType();
    const auto size = declaration.getASTContext().getTypeSizeInCharsIfKnown(type);
    names.push_back(llvm::MDString::get(context, number_name(type)));
    components.push_back(
        llvm::MDString::get(context, component_name(type, declaration.getASTContext())));
    sizes.push_back(llvm::MDString::get(context, std::to_string(size ? size->getQuantity() : 0)));
  }
  kernel.setMetadata(element_types_metadata, llvm::MDNode::get(context, names));
  kernel.setMetadata(component_types_metadata, llvm::MDNode::get(context, components));
  kernel.setMetadata(element_sizes_metadata, llvm::MDNode::get(context, sizes));
}

/// What a function of the program's own does to the built-ins of its name.
enum class Namesakes : bool { overload_builtins, hide_builtins };

/// Stops at IR. Clang's own actions would bring in its whole back end.
class EmitModule final : public clang::ASTFrontendAction {
 public:
  EmitModule(llvm::LLVMContext& context, Namesakes namesakes, ParsedUnit& result)
      : context_(context), namesakes_(namesakes), result_(result) {}

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang,
                                                        llvm::StringRef name) override {
    clang.getPreprocessor().setTokenWatcher([this](const clang::Token& token) {
      constraints_.filter(const_cast<clang::Token&>(token));  // It is the parser's own variable.
    });
    generator_ = clang::CreateLLVMCodeGen(
        clang.getDiagnostics(), name, &clang.getVirtualFileSystem(), clang.getHeaderSearchOpts(),
        clang.getPreprocessorOpts(), clang.getCodeGenOpts(), context_);
    std::unique_ptr<clang::ASTConsumer> consumer(generator_);
    if (namesakes_ == Namesakes::hide_builtins) return consumer;
    return keep_builtins_visible(clang, std::move(consumer), result_.overloads_builtins);
  }

  void EndSourceFileAction() override {
    const clang::SourceManager& sources = getCompilerInstance().getSourceManager();
    result_.read_files = std::any_of(sources.fileinfo_begin(), sources.fileinfo_end(), [](auto& f) {
      return !f.first.getName().starts_with(header_directory);
    });
    if (!getCompilerInstance().getDiagnostics().hasErrorOccurred()) {
      for (llvm::Function& function : *generator_->GetModule()) {
        if (function.isDeclaration() && !function.isIntrinsic() &&
            generator_->GetDeclForMangledName(function.getName()) != nullptr)
          function.addFnAttr(declared_in_source_attribute);
        if (!function.hasMetadata("kernel_arg_type")) continue;
        describe_elements(*generator_->GetDeclForMangledName(function.getName())->getAsFunction(),
                          function);
      }
      resolve_sampler_variables(*generator_);
      result_.module.reset(generator_->ReleaseModule());
    }
  }

  llvm::LLVMContext& context_;
  Namesakes namesakes_;
  ParsedUnit& result_;
  AsmConstraintFilter constraints_;
  clang::CodeGenerator* generator_ = nullptr;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> file_system(const std::string& directory) {
  auto embedded = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  embedded->addFile(std::string(header_directory) + "/opencl-c-base.h", 0,
                    llvm::MemoryBuffer::getMemBuffer(surefoot_base_header));
  auto disk = llvm::vfs::createPhysicalFileSystem();
  // An overlay needs a working directory, and the worker's own may be gone as well as the unit's.
  // Clang then reports each header that it cannot find.
  if (disk->setCurrentWorkingDirectory(directory.empty() ? "." : directory)) {
    std::ignore = disk->setCurrentWorkingDirectory("/");
  }
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(disk.release());
  files->pushOverlay(embedded);
  return files;
}

ParsedUnit run_once(const SourceUnit& unit, const std::vector<std::string>& arguments,
                    GenericPointers generic, Namesakes namesakes, llvm::LLVMContext& context) {
  std::vector<const char*> words{"-nostdsysteminc", "-nobuiltininc", "-internal-isystem",
                                 header_directory};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back("-I.");
  if (generic == GenericPointers::yes) words.push_back("-D__opencl_c_generic_address_space=1");

  ParsedUnit result;
  llvm::raw_string_ostream log(result.log);
  clang::CompilerInstance clang;
  auto style = llvm::makeIntrusiveRefCnt<clang::DiagnosticOptions>();
  style->ShowPresumedLoc = true;
  clang::TextDiagnosticPrinter printer(log, style.get());
  clang.createDiagnostics(&printer, false);
  if (!clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), words,
                                                 clang.getDiagnostics())) {
    return result;
  }
  clang.createDiagnostics(&printer, false);  // Again, now that -w and -Werror are known.
  clang.setVerboseOutputStream(llvm::nulls());
  clang.createFileManager(file_system(unit.directory));
  if (generic == GenericPointers::yes) clang.getLangOpts().OpenCLGenericAddressSpace = true;
  clang.getFrontendOpts().Inputs = {clang::FrontendInputFile(
      llvm::MemoryBufferRef(unit.text, source_name), clang::Language::OpenCL)};

  EmitModule action(context, namesakes, result);
  if (!clang.ExecuteAction(action)) result.module.reset();
  return result;
}

}  // namespace

ParsedUnit run_clang(const SourceUnit& unit, const std::vector<std::string>& arguments,
                     GenericPointers generic, llvm::LLVMContext& context) {
  ParsedUnit parsed = run_once(unit, arguments, generic, Namesakes::overload_builtins, context);
  if (parsed.module || !parsed.overloads_builtins) return parsed;
  // Drivers differ in this, and a call that is ambiguous on one means the program's own on another.
  ParsedUnit again = run_once(unit, arguments, generic, Namesakes::hide_builtins, context);
  return std::move(again.module ? again : parsed);
}

}  // namespace surefoot::compiler
