surefoot_test(base SOURCES base_test.cpp USES surefoot_backend)
