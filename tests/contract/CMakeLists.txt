surefoot_test(contract SOURCES contract_test.cpp USES surefoot_runtime_core
              NEEDS surefoot-cpu surefoot-driver surefoot-test-driver)
