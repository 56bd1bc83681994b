surefoot_test(remote SOURCES transport_test.cpp worker_test.cpp USES surefoot_remote
              NEEDS surefoot-cpu)
