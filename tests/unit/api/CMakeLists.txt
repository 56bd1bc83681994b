file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(api SOURCES ${sources} USES Surefoot::surefoot NEEDS surefoot-test-driver)
surefoot_embed_kernels(api_test FILES kernels/negate.cl PRECISION float32)
surefoot_test_snippets(api docs/api.md)
