surefoot_test(failover SOURCES model_device.cpp journal_test.cpp USES surefoot_context)
