# The guide, and a man page for each program, which is made from the program's own --help.

install(FILES README.md CHANGELOG.md DESTINATION share/doc/surefoot COMPONENT Development)
install(DIRECTORY docs DESTINATION share/doc/surefoot COMPONENT Development)

find_program(SUREFOOT_PYTHON python3)
if(NOT SUREFOOT_PYTHON)
  message(STATUS "python3 was not found, so there will be no man pages")
  return()
endif()

# man/<name>.roff, if there is one, has the sections that the help cannot give.
function(surefoot_man_page component program name)
  set(script ${PROJECT_SOURCE_DIR}/man/make_page.py)
  set(page ${PROJECT_BINARY_DIR}/man/${name}.1)
  file(GLOB sections ${PROJECT_SOURCE_DIR}/man/${name}.roff)
  add_custom_command(OUTPUT ${page} DEPENDS ${program} ${script} ${sections}
    COMMAND ${SUREFOOT_PYTHON} ${script} $<TARGET_FILE:${program}> ${PROJECT_VERSION} ${page}
            ${sections}
    COMMENT "Writing ${name}.1" VERBATIM)
  add_custom_target(${name}-man ALL DEPENDS ${page})
  add_dependencies(surefoot_installed ${name}-man)
  install(FILES ${page} DESTINATION share/man/man1 COMPONENT ${component})
endfunction()

surefoot_man_page(Development surefoot surefoot)
foreach(program IN LISTS science_programs)
  get_target_property(name ${program} OUTPUT_NAME)
  surefoot_man_page(Science ${program} ${name})
endforeach()
