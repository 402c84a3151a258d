cruller_unit_test(runtime_test SOURCES gpu_test.cpp printf_test.cpp LIBRARIES cruller_gpu)
