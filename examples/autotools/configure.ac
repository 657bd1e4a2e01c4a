AC_INIT([forward_fill], [1])
AC_PROG_CC
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
