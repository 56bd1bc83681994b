# The reading half of Khronos's translator from SPIR-V to LLVM's IR, as the static library
# surefoot_spirv_translator. No distribution has it for LLVM's static libraries, so it is built from
# the source archives of Debian 13, which are pinned by their hashes.

set(SUREFOOT_ARCHIVES ${PROJECT_BINARY_DIR}/archives CACHE PATH
    "A folder for the source archives of the SPIR-V translator. Those that it has are not downloaded")
set(SUREFOOT_DEBIAN_MIRROR http://deb.debian.org/debian CACHE STRING
    "The Debian mirror from which those are downloaded")

function(surefoot_download url file sha256)
  # apt's own downloader knows the proxies that the system has been given.
  find_program(apt_helper apt-helper PATHS /usr/lib/apt NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
               NO_CACHE)
  if(apt_helper)
    execute_process(COMMAND ${apt_helper} -o Acquire::Retries=3 download-file ${url} ${file}.part
                            SHA256:${sha256}
                    RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE reason)
  else()
    file(DOWNLOAD ${url} ${file}.part STATUS outcome INACTIVITY_TIMEOUT 60)
    list(POP_FRONT outcome status reason)
  endif()
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "Cannot download ${url}: ${reason}\nPut that file in a folder and pass "
                        "-DSUREFOOT_ARCHIVES=<folder>, or pass -DSUREFOOT_DEBIAN_MIRROR=<url>.")
  endif()
  file(RENAME ${file}.part ${file})
endfunction()

# Unpacks the <parts>... of a source package's archive, whose files lie in <top>, and sets <result>
# to that folder.
function(surefoot_unpack_source result package version sha256 top)
  set(sources ${PROJECT_BINARY_DIR}/sources)
  set(${result} ${sources}/${top} PARENT_SCOPE)
  if(EXISTS ${sources}/${top}/${sha256})
    return()
  endif()
  set(name ${package}_${version}.orig.tar.gz)
  set(archive ${SUREFOOT_ARCHIVES}/${name})
  if(NOT EXISTS ${archive})
    file(MAKE_DIRECTORY ${SUREFOOT_ARCHIVES})
    string(SUBSTRING ${package} 0 1 initial)
    surefoot_download(${SUREFOOT_DEBIAN_MIRROR}/pool/main/${initial}/${package}/${name} ${archive}
                      ${sha256})
  endif()
  file(SHA256 ${archive} found)
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${archive} has the SHA-256 ${found}, and should have ${sha256}")
  endif()
  list(TRANSFORM ARGN PREPEND ${top}/ OUTPUT_VARIABLE parts)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${sources} PATTERNS ${parts})
  file(TOUCH ${sources}/${top}/${sha256})
endfunction()

# Sets <result> to a file that includes the <sources>... of the translator. Compiled apart, they
# would take five times as long.
function(surefoot_translator_unit result name)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1.cpp\"" OUTPUT_VARIABLE lines)
  list(JOIN lines "\n" text)
  set(${result} ${CMAKE_CURRENT_BINARY_DIR}/translator_${name}.cpp PARENT_SCOPE)
  file(CONFIGURE OUTPUT translator_${name}.cpp CONTENT "${text}\n")
endfunction()

function(surefoot_add_spirv_translator)
  surefoot_unpack_source(translator spirv-llvm-translator-19 19.1.6
    d7007c60cd1e2c125da8264a25e78516e0ebce6abea36f378c4b20f001019a4f
    SPIRV-LLVM-Translator-19.1.6 include lib LICENSE.TXT)
  surefoot_unpack_source(headers spirv-headers 1.6.1+1.4.309.0
    64ea06bf123c5c063a6be01dd45adec6a30cc0862000781ca18f9104693b722c
    spirv-headers-1.6.1+1.4.309.0 include/spirv/unified1 LICENSE)
  set_property(GLOBAL PROPERTY SUREFOOT_SPIRV_LICENCES ${translator}/LICENSE.TXT ${headers}/LICENSE)

  # The order keeps the namespaces that one file opens from making another's names ambiguous.
  surefoot_translator_unit(reader reader LLVMSPIRVOpts VectorComputeUtil SPIRVBuiltinHelper
    SPIRVToOCL SPIRVToOCL12 SPIRVToOCL20 SPIRVUtil OCLUtil SPIRVDecorate SPIRVReader
    SPIRVToLLVMDbgTran FunctionDescriptor Mangler ManglingUtils ParameterType)
  surefoot_translator_unit(module module SPIRVBasicBlock SPIRVDebug SPIRVEntry SPIRVError
    SPIRVFunction SPIRVInstruction SPIRVModule SPIRVStream SPIRVType SPIRVValue)

  add_library(surefoot_spirv_translator STATIC EXCLUDE_FROM_ALL ${reader} ${module})
  set(library ${translator}/lib/SPIRV)
  target_include_directories(surefoot_spirv_translator SYSTEM PUBLIC ${translator}/include
    PRIVATE ${library} ${library}/libSPIRV ${library}/Mangler ${headers}/include
            ${SUREFOOT_LLVM_INCLUDE})
  target_compile_definitions(surefoot_spirv_translator PRIVATE NDEBUG)
  target_compile_options(surefoot_spirv_translator PRIVATE -w -Og -fno-exceptions
                         -fmacro-prefix-map=${PROJECT_BINARY_DIR}/=)
  target_link_libraries(surefoot_spirv_translator PRIVATE surefoot_llvm)
  set_target_properties(surefoot_spirv_translator PROPERTIES CXX_STANDARD 17
                        DISABLE_PRECOMPILE_HEADERS ON EXPORT_COMPILE_COMMANDS OFF)
endfunction()
