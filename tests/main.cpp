// The entry point of every layer's test program. It keeps compiled kernels in the build folder,
// so that tests neither read nor fill the user's cache, however they are started.

#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  setenv("BRAZEN_CACHE_DIR", BRAZEN_TEST_CACHE_DIR, /*overwrite=*/1);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
