# The C library of RHEL 8, and so of the oldest clusters in use.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
c_compiler: [gcc]
c_compiler_version: ["14"]
