// What a file of generated kernels has once, however many of them share it.
#pragma once

#include "kernels/cpu/prelude/host.h"

using namespace brazen::prelude;

const HostTable* brazen_host;
