# probes.cpp is built like a kernel, for each instruction set and each size of mask lane.

add_executable(test_prelude
  harness.cpp arithmetic_test.cpp convert_test.cpp maths_test.cpp memory_test.cpp)
target_link_libraries(test_prelude PRIVATE brazen_kernels GTest::gtest_main)
target_compile_options(test_prelude PRIVATE -O0)
add_test(NAME prelude COMMAND test_prelude)

function(brazen_add_probes isa register_bytes)
  foreach(mask_bytes IN ITEMS 1 2 4 8)
    set(target prelude_probes_${isa}_${mask_bytes})
    math(EXPR lanes "${register_bytes} / ${mask_bytes}")
    add_library(${target} OBJECT probes.cpp)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_compile_options(${target} PRIVATE -O2 -fno-math-errno -Wno-psabi ${ARGN})
    target_compile_definitions(${target} PRIVATE BRAZEN_LANES=${lanes}
      BRAZEN_MASK_BYTES=${mask_bytes} BRAZEN_ADD_PROBES=add_${isa}_${mask_bytes})
    target_link_libraries(test_prelude PRIVATE ${target})
  endforeach()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2)
  brazen_add_probes(baseline 16)
  brazen_add_probes(avx2 32 ${avx2})
  brazen_add_probes(avx512 64 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
else()
  brazen_add_probes(neon 16)
endif()
