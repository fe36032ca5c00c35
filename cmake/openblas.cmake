# OpenBLAS comes from the scipy-openblas32 wheel that pyproject.toml pins, which its makers ask to
# have copied and not depended on. It is opened at run time, from a folder named openblas beside
# the binary or else from the build tree. Without it, brazen's own kernels take its products.

set(BRAZEN_OPENBLAS_PACKAGE "" CACHE PATH "An installed scipy_openblas32 folder")

# Gives the libraries and licence of the package named above, the interpreter's, or one from pip.
function(brazen_find_openblas result)
  set(package "${BRAZEN_OPENBLAS_PACKAGE}")
  find_program(python NAMES ${Python_EXECUTABLE} python3 HINTS "${PROJECT_SOURCE_DIR}/.venv/bin"
               NO_CACHE)
  file(READ "${PROJECT_SOURCE_DIR}/pyproject.toml" settings)
  string(REGEX MATCH "scipy-openblas32==([0-9.]+)" requirement "${settings}")
  set(notes "scipy_openblas32-${CMAKE_MATCH_1}.dist-info")
  if(NOT package)
    execute_process(
      COMMAND "${python}" -c "import scipy_openblas32 as package; print(package.__path__[0])"
      OUTPUT_VARIABLE package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  if(NOT EXISTS "${package}/../${notes}")
    set(package "${PROJECT_BINARY_DIR}/_deps/openblas/scipy_openblas32")
  endif()
  if(NOT EXISTS "${package}/../${notes}" AND NOT FETCHCONTENT_FULLY_DISCONNECTED)
    execute_process(
      COMMAND "${python}" -m pip install --quiet --disable-pip-version-check --upgrade --no-deps
              --target "${PROJECT_BINARY_DIR}/_deps/openblas" "${requirement}")
  endif()
  if(NOT EXISTS "${package}/../${notes}")
    message(WARNING "${requirement} was not found, so brazen will run without OpenBLAS")
    return()
  endif()
  file(GLOB files "${package}/lib/*.so*" "${package}/../${notes}/licenses/*")
  set(${result} ${files} PARENT_SCOPE)
endfunction()

function(brazen_add_openblas)
  set(files "")
  brazen_find_openblas(files)
  if(BRAZEN_BUILD_PYTHON)
    file(COPY ${files} DESTINATION "${BRAZEN_EXTENSION_DIR}/openblas")
  endif()
  # A wheel must not load code from where it happened to be built.
  set(built "")
  if(NOT BRAZEN_BUILD_PYTHON OR NOT PROJECT_IS_TOP_LEVEL OR BRAZEN_BUILD_TESTS
     OR BRAZEN_BUILD_PROGRAMS)
    set(built "${PROJECT_BINARY_DIR}")
    file(COPY ${files} DESTINATION "${built}/openblas")
  endif()
  set_source_files_properties("${PROJECT_SOURCE_DIR}/kernels/cpu/products/openblas.cpp"
    PROPERTIES COMPILE_DEFINITIONS BRAZEN_BUILD_FOLDER="${built}")
endfunction()
