surefoot_test(analyser SOURCES analyser_test.cpp USES surefoot_recovery surefoot_ipc
              surefoot_cpu_info NEEDS surefoot-cpu)
