surefoot_test(settings SOURCES settings_test.cpp USES surefoot_base)
