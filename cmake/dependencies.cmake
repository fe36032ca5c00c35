# Third-party libraries: an installed copy is used if there is one, else a pinned one is fetched.
# The C++ ones are used through their headers, so nothing built here needs them to run.

include(FetchContent)

find_package(Threads REQUIRED)

FetchContent_Declare(fmt
  GIT_REPOSITORY https://github.com/fmtlib/fmt.git GIT_TAG 12.2.0 GIT_SHALLOW ON
  FIND_PACKAGE_ARGS 9 CONFIG)
FetchContent_Declare(spdlog
  GIT_REPOSITORY https://github.com/gabime/spdlog.git GIT_TAG v1.17.0 GIT_SHALLOW ON
  SOURCE_SUBDIR include # The headers are enough; skip its own build.
  FIND_PACKAGE_ARGS 1.10 CONFIG)
FetchContent_MakeAvailable(fmt spdlog)

if(fmt_VERSION MATCHES "^9\\.")
  get_target_property(fmt_headers fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
  add_library(brazen_fmt STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt_definitions.cpp")
  target_include_directories(brazen_fmt SYSTEM PUBLIC ${fmt_headers})
else()
  add_library(brazen_fmt INTERFACE)
  target_link_libraries(brazen_fmt INTERFACE fmt::fmt-header-only)
endif()

# Distributions make even spdlog's header-only target link the shared fmt, so take only its headers.
add_library(brazen_spdlog INTERFACE)
if(TARGET spdlog::spdlog_header_only)
  get_target_property(spdlog_headers spdlog::spdlog_header_only INTERFACE_INCLUDE_DIRECTORIES)
else()
  set(spdlog_headers "${spdlog_SOURCE_DIR}/include")
endif()
target_include_directories(brazen_spdlog SYSTEM INTERFACE ${spdlog_headers})
target_compile_definitions(brazen_spdlog INTERFACE SPDLOG_FMT_EXTERNAL)

# Most xxHash packages have no CMake configuration, so look for the header itself.
find_path(BRAZEN_XXHASH_HEADERS xxhash.h)
if(NOT BRAZEN_XXHASH_HEADERS)
  FetchContent_Declare(xxhash
    GIT_REPOSITORY https://github.com/Cyan4973/xxHash.git GIT_TAG v0.8.3 GIT_SHALLOW ON)
  FetchContent_MakeAvailable(xxhash)
  set(BRAZEN_XXHASH_HEADERS "${xxhash_SOURCE_DIR}")
endif()
add_library(brazen_xxhash INTERFACE)
target_include_directories(brazen_xxhash SYSTEM INTERFACE "${BRAZEN_XXHASH_HEADERS}")
target_compile_definitions(brazen_xxhash INTERFACE XXH_INLINE_ALL)

# Only Highway's headers are used, so its CMake package, which names its libraries, is of no help.
find_path(BRAZEN_HIGHWAY_HEADERS hwy/contrib/sort/vqsort-inl.h)
if(NOT BRAZEN_HIGHWAY_HEADERS)
  FetchContent_Declare(highway
    GIT_REPOSITORY https://github.com/google/highway.git GIT_TAG 1.4.0 GIT_SHALLOW ON
    SOURCE_SUBDIR hwy)
  FetchContent_MakeAvailable(highway)
  set(BRAZEN_HIGHWAY_HEADERS "${highway_SOURCE_DIR}")
endif()
add_library(brazen_highway INTERFACE)
target_include_directories(brazen_highway SYSTEM INTERFACE "${BRAZEN_HIGHWAY_HEADERS}")

FetchContent_Declare(nlohmann_json
  GIT_REPOSITORY https://github.com/nlohmann/json.git GIT_TAG v3.12.0 GIT_SHALLOW ON SYSTEM
  FIND_PACKAGE_ARGS 3.11 CONFIG)
FetchContent_MakeAvailable(nlohmann_json)

if(BRAZEN_BUILD_TESTS)
  set(INSTALL_GTEST OFF)
  FetchContent_Declare(GTest
    GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG v1.18.0 GIT_SHALLOW ON
    FIND_PACKAGE_ARGS 1.12 CONFIG)
  FetchContent_MakeAvailable(GTest)
endif()

if(BRAZEN_BUILD_PYTHON)
  if(NOT Python_EXECUTABLE AND EXISTS "${PROJECT_SOURCE_DIR}/.venv/bin/python")
    set(Python_EXECUTABLE "${PROJECT_SOURCE_DIR}/.venv/bin/python")
  endif()
  find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
  if(NOT Python_FOUND)
    message(FATAL_ERROR "The extension needs Python 3.11 or later and its headers: install "
                        "python3-dev, or configure with -DBRAZEN_BUILD_PYTHON=OFF")
  endif()
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import pybind11; print(pybind11.get_cmake_dir())"
    OUTPUT_VARIABLE pybind11_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  FetchContent_Declare(pybind11
    GIT_REPOSITORY https://github.com/pybind/pybind11.git GIT_TAG v3.1.0 GIT_SHALLOW ON
    FIND_PACKAGE_ARGS 3.1 CONFIG)
  FetchContent_MakeAvailable(pybind11)
endif()
