surefoot_icd_library(surefoot-test-driver SOURCES driver.cpp faults.cpp faulty_backend.cpp plan.cpp
                     USES surefoot_remote)
target_compile_options(surefoot-test-driver PRIVATE -O0)
add_dependencies(surefoot-test-driver surefoot-cpu)

# driver.cpp steps in when the ICD fills its dispatch table, to make the listing calls fail.
set(hook _ZN8surefoot3icd18add_platform_callsER16_cl_icd_dispatch)
target_compile_definitions(surefoot-test-driver PRIVATE ADD_PLATFORM_CALLS="${hook}")
target_link_options(surefoot-test-driver PRIVATE -Wl,--wrap=${hook})
