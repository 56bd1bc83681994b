# OpenCL C and SPIR-V to machine code. LLVM's headers are private to this library.

cmake_path(GET SUREFOOT_LLVM_INCLUDE PARENT_PATH llvm_root)

# Sets <result> to the static libraries of LLVM's components.
function(surefoot_llvm_archives result)
  execute_process(COMMAND ${SUREFOOT_LLVM_ROOT}/bin/llvm-config --link-static --libfiles ${ARGN}
    OUTPUT_VARIABLE archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(archives)
  list(FILTER archives EXCLUDE REGEX Polly)
  set(${result} ${archives} PARENT_SCOPE)
endfunction()

surefoot_llvm_archives(llvm_archives nativecodegen orcjit passes linker option frontendopenmp
                       frontendhlsl frontenddriver coverage lto)
set(clang_archives CodeGen Frontend Driver Parse Serialization Sema APINotes Analysis ASTMatchers
                   Edit AST Lex Basic Support)
list(TRANSFORM clang_archives REPLACE "(.+)" "${llvm_root}/lib/libclang\\1.a")

add_library(surefoot_llvm INTERFACE)
target_link_libraries(surefoot_llvm INTERFACE ${clang_archives} ${llvm_archives} ${SUREFOOT_ZLIB}
                      ${SUREFOOT_ZSTD})

add_subdirectory(builtins)

file(GLOB sources CONFIGURE_DEPENDS *.cpp frontend/*.cpp ptx/*.cpp analysis/*.cpp
     workgroup/*.cpp vectorise/*.cpp codegen/*.cpp facts/*.cpp instrument/*.cpp images/*.cpp)
surefoot_layer(compiler SOURCES ${sources} USES surefoot_source surefoot_cpu_info)
target_link_libraries(surefoot_compiler PRIVATE surefoot_builtins surefoot_llvm)
if(NOT SUREFOOT_WITHOUT_WORKERS)
  include(${PROJECT_SOURCE_DIR}/cmake/SpirvTranslator.cmake)
  surefoot_add_spirv_translator()
  target_link_libraries(surefoot_compiler PRIVATE surefoot_spirv_translator)
endif()
target_include_directories(surefoot_compiler SYSTEM PRIVATE ${SUREFOOT_LLVM_INCLUDE})
# The time goes to LLVM's own code, and this library builds much sooner without -O2.
target_compile_options(surefoot_compiler PRIVATE -Og)
# Relocating LLVM's tables would take most of a program's start-up time.
target_link_options(surefoot_compiler INTERFACE -no-pie)

set(base_header ${llvm_root}/lib/clang/19/include/opencl-c-base.h)
set_source_files_properties(frontend/clang.cpp PROPERTIES
  COMPILE_DEFINITIONS SUREFOOT_BASE_HEADER="${base_header}" OBJECT_DEPENDS ${base_header})
