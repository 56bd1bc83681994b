surefoot_test(remote SOURCES reply_fuzzer.cpp transport_test.cpp worker_test.cpp USES surefoot_remote
              NEEDS surefoot-cpu)
