// The typed errors that brazen throws. The Python package maps each to the built-in of that name.
#pragma once

#include <stdexcept>

#define BRAZEN_VISIBLE __attribute__((visibility("default")))

namespace brazen {

class BRAZEN_VISIBLE Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A shape or parameter that the op cannot take.
class BRAZEN_VISIBLE ValueError : public Error {
 public:
  using Error::Error;
};

// An axis that the array lacks. In Python, as in NumPy, it is also an IndexError.
class BRAZEN_VISIBLE AxisError : public ValueError {
 public:
  using ValueError::ValueError;
};

// A matrix that is singular, not finite or otherwise unfit. In Python it is NumPy's class.
class BRAZEN_VISIBLE LinAlgError : public ValueError {
 public:
  using ValueError::ValueError;
};

// A dtype that the op cannot take.
class BRAZEN_VISIBLE TypeError : public Error {
 public:
  using Error::Error;
};

class BRAZEN_VISIBLE IndexError : public Error {
 public:
  using Error::Error;
};

// A scalar that does not fit the dtype that it must take.
class BRAZEN_VISIBLE OverflowError : public Error {
 public:
  using Error::Error;
};

// Under check_nan, an op has made a NaN or an infinity.
class BRAZEN_VISIBLE FloatingPointError : public Error {
 public:
  using Error::Error;
};

class BRAZEN_VISIBLE MemoryError : public Error {
 public:
  using Error::Error;
};

class BRAZEN_VISIBLE NotImplementedError : public Error {
 public:
  using Error::Error;
};

// The kernel compiler is missing or has failed.
class BRAZEN_VISIBLE CompileError : public Error {
 public:
  using Error::Error;
};

// The source of one op does not compile, so only the arrays that depend on that op are at fault.
class BRAZEN_VISIBLE SourceError : public CompileError {
 public:
  using CompileError::CompileError;
};

// A GPU, its driver or NVRTC is missing, or work on a GPU has failed.
class BRAZEN_VISIBLE DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace brazen
