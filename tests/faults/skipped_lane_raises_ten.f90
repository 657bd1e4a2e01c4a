! flags: -O2 -march=x86-64-v3
! A power of a constant may be computed for a lane that skips it, and then overflows.
subroutine keep(n, wanted, order, y, k)
  integer :: n, wanted(n), order(n), k, i, j
  real :: y(n), t
  k = 0
  do i = 1, n
    t = 0
    if (wanted(i) /= 0) t = 10.0**(100 - order(i))
    do j = 1, 24
      t = t / (abs(t) + 1)
    end do
    if (t > 0.01) then
      k = k + 1
      y(k) = t
    end if
  end do
end
program p
  use ieee_exceptions
  integer, volatile :: n, i
  integer :: wanted(1024), order(1024), k, r
  real :: y(1024)
  logical :: f
  n = 1024
  do r = 1, n
    wanted(r) = mod(r, 7)
    order(r) = merge(99, 0, wanted(r) /= 0)
  end do
  do r = 1, 100
    call keep(n + 0, wanted, order, y, k)
  end do
  call ieee_get_flag(ieee_overflow, f)
  print *, f, y(k)
end
