surefoot_test(fleet SOURCES fleet_test.cpp driver_backend_test.cpp incidents_test.cpp
              USES surefoot_fleet surefoot_driver NEEDS surefoot-driver)
