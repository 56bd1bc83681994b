# The licences of Surefoot, and of the libraries that are compiled into it or carried with it.

if(SKBUILD)
  set(licences ${SKBUILD_METADATA_DIR}/licenses)
else()
  set(licences share/doc/surefoot)
  install(FILES LICENSE DESTINATION ${licences} COMPONENT Runtime)
endif()

# Installs the copyright file of the Debian package <package> as LICENSE.<name>.
function(surefoot_install_licence component name package)
  set(file /usr/share/doc/${package}/copyright)
  if(EXISTS ${file})
    file(REAL_PATH ${file} file)
    install(FILES ${file} DESTINATION ${licences} RENAME LICENSE.${name} COMPONENT ${component})
  else()
    message(STATUS "The licence of ${name} is not in ${file}: add it before you pass this build on")
  endif()
endfunction()

surefoot_install_licence(Runtime llvm llvm-19-dev)
surefoot_install_licence(Runtime sleef libsleef-dev)
surefoot_install_licence(Runtime zlib zlib1g-dev)
surefoot_install_licence(Runtime zstd libzstd-dev)
surefoot_install_licence(Runtime opencl-headers opencl-c-headers)
surefoot_install_licence(Runtime cli11 libcli11-dev)
surefoot_install_licence(Runtime fmt libfmt-dev)
surefoot_install_licence(Runtime nlohmann-json nlohmann-json3-dev)
surefoot_install_licence(Runtime tomlplusplus libtomlplusplus-dev)
surefoot_install_licence(Runtime xxhash libxxhash-dev)
if(science)
  surefoot_install_licence(Science eigen libeigen3-dev)
  surefoot_install_licence(Science tiff libtiff-dev)
endif()

if(SKBUILD AND TARGET surefoot_python)
  install(FILES LICENSE DESTINATION ${licences} COMPONENT Python)
  file(GLOB nanobind_licence ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${nanobind_licence} DESTINATION ${licences} RENAME LICENSE.nanobind COMPONENT Python)
  foreach(package libaec-dev libbz2-dev libdeflate-dev libeigen3-dev libexpat1-dev libfmt-dev
          libhdf5-dev libjpeg62-turbo-dev liblerc-dev liblz4-dev liblzma-dev libmd-dev libpng-dev
          libtiff-dev libtomlplusplus-dev libwebp-dev libxxhash-dev libzstd-dev nlohmann-json3-dev
          opencl-c-headers zlib1g-dev)
    string(REGEX REPLACE "^lib|-dev$" "" name ${package})
    surefoot_install_licence(Python ${name} ${package})
  endforeach()
endif()
