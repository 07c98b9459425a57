AC_PREREQ([2.69])
AC_INIT([hslab], [0.1.0])
AC_CONFIG_SRCDIR([lib/base/error.h])

AC_ARG_VAR([MPICC], [the compiler wrapper of the MPI to use; by default pkg-config finds one])
AC_ARG_VAR([MPIEXEC], [the launcher of that MPI, for the tests and the demo])
AC_ARG_VAR([PKG_CONFIG_PATH], [directories to search for libraries, before the system's])

dnl A wrapper that cannot show its flags, as Cray's cannot, has to be the compiler.
AS_IF([test -n "$MPICC"], [
    command -v "$MPICC" >/dev/null || AC_MSG_ERROR([MPICC: no program $MPICC])
    AS_IF([hslab_shown=`"$MPICC" -show 2>/dev/null`], [], [CC=$MPICC])
    for hslab_flag in $hslab_shown; do
        AS_CASE([$hslab_flag],
                [-I*|-D*], [MPI_CFLAGS="$MPI_CFLAGS $hslab_flag"],
                [-L*|-l*|-Wl,*|-pthread], [MPI_LIBS="$MPI_LIBS $hslab_flag"])
    done
    : "${MPI_LIBS:=-lm}"
])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AC_OPENMP
AS_IF([test "x$ac_cv_prog_c_openmp" = xunsupported],
      [AC_MSG_ERROR([$CC has no OpenMP; for clang, install libomp-dev])])

AC_ARG_WITH([offload],
    [AS_HELP_STRING([--with-offload=FLAGS],
                    [use devices, with the compiler's FLAGS for OpenMP offloading; see hslab_devices(3)])],
    [], [with_offload=no])
AS_CASE([$with_offload],
    [no], [OFFLOAD=],
    [yes], [AC_MSG_ERROR([--with-offload needs the compiler's flags, such as -foffload=nvptx-none])],
    [OFFLOAD=$with_offload
     hslab_saved=$CFLAGS
     CFLAGS="$CFLAGS $OPENMP_CFLAGS $OFFLOAD"
     AC_MSG_CHECKING([whether $CC offloads with $OFFLOAD])
     AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[int x = 1;
#pragma omp target map(x)
         x = 0;
         return x;]])],
         [AC_MSG_RESULT([yes])],
         [AC_MSG_ERROR([$CC cannot link a target region with $OFFLOAD; see config.log])])
     CFLAGS=$hslab_saved])
AC_SUBST([OFFLOAD])

AC_PATH_TOOL([PKG_CONFIG], [pkg-config])
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config not found: install pkg-config])])
export PKG_CONFIG_PATH

dnl HSLAB_NEED(NAME, MODULES, DEBIAN-PACKAGE): the first of the pkg-config MODULES that is on
dnl PKG_CONFIG_PATH, as a loaded environment module is, or else the first that the system has.
AC_DEFUN([HSLAB_NEED], [
    AC_ARG_VAR([$1_CFLAGS], [compiler flags for $1, in place of pkg-config's])
    AC_ARG_VAR([$1_LIBS], [linker flags for $1, in place of pkg-config's])
    AC_MSG_CHECKING([for $1])
    hslab_found=
    for hslab_module in $2; do
        for hslab_directory in `echo "$PKG_CONFIG_PATH" | tr : ' '`; do
            test -f "$hslab_directory/$hslab_module.pc" && : "${hslab_found:=$hslab_module}"
        done
    done
    for hslab_module in $2; do
        $PKG_CONFIG --exists "$hslab_module" && : "${hslab_found:=$hslab_module}"
    done
    AS_IF([test -n "$$1_LIBS"], [hslab_found=given],
          [test -n "$hslab_found" && $1_LIBS=`$PKG_CONFIG --libs "$hslab_found"`],
          [$1_CFLAGS=`$PKG_CONFIG --cflags "$hslab_found"`],
          [hslab_found=no hslab_missing="$hslab_missing
    $1: install $3, or set PKG_CONFIG_PATH, or $1_CFLAGS and $1_LIBS"])
    AC_MSG_RESULT([$hslab_found])
    DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $$1_CFLAGS"
    DEPENDENCY_LIBS="$DEPENDENCY_LIBS $$1_LIBS"
])

HSLAB_NEED([MPI], [mpich ompi-c mpi], [libmpich-dev])
hslab_mpi_module=$hslab_found
hslab_mpi=mpich
hslab_saved=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $MPI_CFLAGS"
AC_CHECK_DECL([OPEN_MPI], [hslab_mpi=openmpi], [], [#include <mpi.h>])

dnl Serial HDF5 will do. A parallel one has to be for the same MPI.
HSLAB_NEED([HDF5], [hdf5-$hslab_mpi hdf5-serial hdf5], [libhdf5-$hslab_mpi-dev])
HSLAB_NEED([CJSON], [libcjson], [libcjson-dev])
HSLAB_NEED([FFTW], [fftw3], [libfftw3-dev])
HSLAB_NEED([ZLIB], [zlib], [zlib1g-dev])
HSLAB_NEED([DEFLATE], [libdeflate], [libdeflate-dev])
HSLAB_NEED([LZF], [liblzf], [liblzf-dev])
HSLAB_NEED([BLOSC], [blosc], [libblosc-dev])
HSLAB_NEED([ZSTD], [libzstd], [libzstd-dev])
HSLAB_NEED([SQLITE], [sqlite3], [libsqlite3-dev])
HSLAB_NEED([YAML], [yaml-0.1], [libyaml-dev])
AS_IF([test -n "$hslab_missing"], [AC_MSG_ERROR([libraries not found:$hslab_missing])])

CPPFLAGS="$CPPFLAGS $HDF5_CFLAGS"
AC_CHECK_DECL([H5Pset_file_locking], [],
              [AC_MSG_ERROR([HDF5 is older than 1.10.7, or has no headers; see config.log])],
              [#include <hdf5.h>])
CPPFLAGS=$hslab_saved

dnl Numbers are printed and parsed by the C++ library. Loading all of it would slow every start, so
dnl it is linked statically wherever that works, in a shared library too.
AC_MSG_CHECKING([for std::to_chars and std::from_chars])
hslab_cxx_libs=no
for hslab_libs in -l:libstdc++.a -lstdc++ -lc++; do
    hslab_try="$CC -x c++ -std=c++17 -fPIC -I$srcdir/lib $CPPFLAGS $CFLAGS $srcdir/lib/base/number_chars.cc"
    AS_IF([$hslab_try -x none -shared -Wl,--no-undefined $LDFLAGS $hslab_libs -lm -o conftest.so 2>&AS_MESSAGE_LOG_FD],
          [hslab_cxx_libs=$hslab_libs; break])
done
rm -f conftest.so
AC_MSG_RESULT([$hslab_cxx_libs])
AS_IF([test "x$hslab_cxx_libs" = xno],
      [AC_MSG_ERROR([$CC cannot compile C++17's <charconv>: install g++, version 11 or later])])
DEPENDENCY_LIBS="$DEPENDENCY_LIBS $hslab_cxx_libs"

dnl The tools then run with no module loaded.
hslab_rpaths() {
    for hslab_flag; do
        AS_CASE([$hslab_flag], [-L/usr/lib*], [], [-L/*], [printf ' -Wl,-rpath,%s' "${hslab_flag@%:@-L}"])
    done
}
MPI_LIBS="$MPI_LIBS`hslab_rpaths $MPI_LIBS`"
DEPENDENCY_LIBS="$DEPENDENCY_LIBS`hslab_rpaths $DEPENDENCY_LIBS`"
AC_SUBST([DEPENDENCY_CFLAGS])
AC_SUBST([DEPENDENCY_LIBS])

dnl On Debian, plain mpiexec may belong to another MPI than the one linked.
AS_IF([test -n "$MPICC"], [hslab_bin=`command -v "$MPICC"`; hslab_bin=${hslab_bin%/*}],
      [hslab_bin=`$PKG_CONFIG --variable=prefix "$hslab_mpi_module" 2>/dev/null`/bin])
AC_PATH_PROGS([MPIEXEC], [mpiexec.$hslab_mpi mpiexec], [], [$hslab_bin])
AC_PATH_PROGS([MPIEXEC], [mpiexec.$hslab_mpi mpiexec])

AC_CHECK_DECL([__x86_64__], [VECTOR_TARGETS="baseline v3 v4"], [VECTOR_TARGETS=baseline])
AC_SUBST([VECTOR_TARGETS])

AC_CONFIG_FILES([config.mk])
AC_OUTPUT
