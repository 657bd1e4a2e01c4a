! flags: -O3 -march=x86-64-v3
! Taking a test out of the inner loop, LLVM freezes the product that it depends on. The back end fuses that all the same.
subroutine mark(n, m, x, scales, y, marks)
  integer(8), value :: n, m
  real :: x(0:*), scales(0:*), y(0:*), marks(0:*), level
  integer(8) :: i, j
  do i = n, 1, -1
    level = 1 + x(i) * scales(1)
    y(i) = level
    do j = 0, m - 1
      marks(i) = merge(1.0, marks(1), level /= 0)
    end do
  end do
end subroutine

program main
  interface
    subroutine mark(n, m, x, scales, y, marks)
      integer(8), value :: n, m
      real :: x(0:*), scales(0:*), y(0:*), marks(0:*)
    end subroutine
  end interface
  real :: x(401), scales(2), y(401) = 0, marks(401) = 0
  integer :: i
  x = [(sqrt(real(i)), i = 1, 401)]
  scales = 0.7 + command_argument_count()
  !dir$ noinline
  call mark(400_8 + command_argument_count(), 6_8 + command_argument_count(), x, scales, y, marks)
  print *, sum(int(transfer(y, [0]), 8))
end program
