! flags: -O2 -march=x86-64-v3
! flags: -O3 -march=x86-64-v3
! The work array becomes registers, and the product meets its sum.
subroutine kernel(n, m, w, a, b, c, d, y)
  real a(m,n), b(m,n), c(m,n), d(m,n), y(m,n), t(48)
  do i = 1, n
    t = a(1:48,i)*b(1:48,i)
    y(1:48,i) = t + c(1:48,i)
    y(49,i) = sum(y(1:48,i))
  end do
end
include 'columns_main.inc'
