! Fills each gap (NaN) in a series with the last reading before it.
subroutine forward_fill(n, x, y)
  integer, intent(in) :: n
  real(8), intent(in) :: x(n)
  real(8), intent(out) :: y(n)
  real(8) :: last
  integer :: i
  last = 0
  do i = 1, n
    if (x(i) == x(i)) last = x(i)
    y(i) = last
  end do
end subroutine

program main
  use, intrinsic :: ieee_arithmetic
  integer, parameter :: length = 16384, rounds = 10000
  real(8) :: readings(length), filled(length), checksum
  integer(8) :: random
  integer :: i, round
  random = 1
  do i = 1, length
    random = mod(random * 48271, 2147483647_8)
    readings(i) = mod(random, 1000_8)
    if (mod(random, 2_8) == 1) readings(i) = ieee_value(0d0, ieee_quiet_nan)
  end do
  checksum = 0
  do round = 1, rounds
    call forward_fill(length, readings, filled)
    checksum = checksum + filled(round)
  end do
  print '(a, i0)', 'checksum ', int(checksum, 8)
end program
