! flags: -O2 -march=x86-64-v3
! Unrolled, a sum that starts from minus zero begins with two products, and LLVM fuses the first and not the second.
subroutine correlate(n, a, b, y)
  integer :: n, i, j, phase
  real(8) :: a(0:*), b(0:*), y(0:*), total
  phase = 0
  do i = 0, n - 1
    total = -0.0_8
    do j = 0, 16
      total = total + a(j * n + phase) * b(i + j)
    end do
    y(i) = total
    phase = 1
  end do
end subroutine

program main
  integer :: n
  real(8) :: a(8000), b(500), y(400)
  integer :: i
  a = [(1.0_8 / i, i = 1, 8000)]
  b = [(sqrt(real(i, 8)), i = 1, 500)]
  n = 400 + command_argument_count()
  !dir$ noinline
  call correlate(n, a, b, y)
  print *, iparity(transfer(y, [0_8]))
end program
