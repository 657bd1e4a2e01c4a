! flags: -O2 -march=x86-64-v3
! LLVM takes the arguments of an inlined call to be apart in all iterations. Stock code is right only at its own width.
subroutine shift(n, distance, a, b)
  integer, value :: n, distance
  real :: a(0:*), b(0:*)
  integer :: i
  do i = 0, n - 1
    call step(b, i, a(i + distance), a(i))
  end do
contains
  subroutine step(b, i, new, old)
    real :: b(0:*), new(0:*), old(0:*)
    integer :: i
    new(0) = merge(1.0, old(0), b(i * 3) < 1.0)
  end subroutine
end subroutine

program main
  interface
    subroutine shift(n, distance, a, b)
      integer, value :: n, distance
      real :: a(0:*), b(0:*)
    end subroutine
  end interface
  real :: a(22), b(60)
  integer :: i
  a = [(i, i = 1, 22)]
  b = 2
  !dir$ noinline
  call shift(18 + command_argument_count(), 4 + command_argument_count(), a, b)
  print *, int(a)
end program
