! flags: -O2
! flags: -O3 -march=x86-64-v3
! The tail call becomes an outer loop, in which each call reads the column that the call before it wrote.
module m
contains
  recursive subroutine march(n, k, old, new)
    integer, value :: n, k
    real(8) :: old(n), new(n, k)
    real(8) :: s
    integer :: i
    s = 0
    do i = 1, n - 1
      s = s / 2 + old(i + 1)
      new(i, 1) = s
    end do
    if (k > 1) call march(n, k - 1, new(1, 1), new(1, 2))
  end subroutine
end module

program main
  use m
  real(8), allocatable :: a(:, :)
  integer :: i
  allocate(a(300, 65))
  a = 0
  a(:, 1) = [(dble(mod(i, 7)), i = 1, 300)]
  call march(300, 64 + command_argument_count(), a(1, 1), a(1, 2))
  print *, sum(a), a(10, 65)
end program
