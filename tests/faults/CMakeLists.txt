# A program of its own, since it replaces every way of allocating.

brazen_add_layer_tests(faults)
target_link_options(test_faults PRIVATE LINKER:--wrap=aligned_alloc LINKER:--wrap=mmap)
