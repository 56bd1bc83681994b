surefoot_test(contract SOURCES contract_test.cpp USES surefoot_context
              NEEDS surefoot-cpu surefoot-driver surefoot-test-driver)
