AC_PREREQ([2.69])
AC_INIT([hslab], [0.1.0])
AC_CONFIG_SRCDIR([lib/base/error.h])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AC_OPENMP
AS_IF([test "x$ac_cv_prog_c_openmp" = xunsupported],
      [AC_MSG_ERROR([$CC has no OpenMP; for clang, install libomp-dev])])
PKG_PROG_PKG_CONFIG

dnl HSLAB_NEED(VARIABLE, MODULES, DEBIAN-PACKAGE): the first of the pkg-config MODULES that exists.
dnl VARIABLE_CFLAGS and VARIABLE_LIBS, given to configure, take its place.
AC_DEFUN([HSLAB_NEED], [
    for hslab_module in $2; do
        $PKG_CONFIG --exists "$hslab_module" && break
    done
    PKG_CHECK_MODULES([$1], [$hslab_module], [],
        [AC_MSG_ERROR([$1 not found: install $3, or set PKG_CONFIG_PATH, or $1_CFLAGS and $1_LIBS])])
])

HSLAB_NEED([MPI], [mpich ompi-c mpi], [libmpich-dev])
hslab_mpi=$hslab_module
AS_CASE([$hslab_mpi], [ompi-c], [hslab_mpi=openmpi])
HSLAB_NEED([HDF5], [hdf5-$hslab_mpi hdf5], [libhdf5-mpich-dev])
HSLAB_NEED([CJSON], [libcjson], [libcjson-dev])
HSLAB_NEED([FFTW], [fftw3], [libfftw3-dev])
HSLAB_NEED([CFITSIO], [cfitsio], [libcfitsio-dev])
HSLAB_NEED([ZLIB], [zlib], [zlib1g-dev])
HSLAB_NEED([DEFLATE], [libdeflate], [libdeflate-dev])
HSLAB_NEED([SQLITE], [sqlite3], [libsqlite3-dev])

dnl On Debian, plain mpiexec may belong to another MPI than the one linked.
AC_ARG_VAR([MPIEXEC], [the launcher of the MPI library, for the tests])
AC_PATH_PROGS([MPIEXEC], [mpiexec.$hslab_mpi mpiexec])

AC_CHECK_DECL([__x86_64__], [VECTOR_TARGETS="baseline v3 v4"], [VECTOR_TARGETS=baseline])
AC_SUBST([VECTOR_TARGETS])

AC_CONFIG_FILES([config.mk])
AC_OUTPUT
