! flags: -O2 -march=x86-64-v3
! flags: -O3 -march=x86-64-v3
! InstCombine moves the reversal between the product and its sum.
subroutine kernel(n, m, w, a, b, c, d, y)
  real a(m,n), b(m,n), c(m,n), d(m,n), y(m,n), t(48)
  do i = 1, n
    do j = 1, m
      y(j,1) = y(j,1) + 0.3*a(m+1-j,i)
    end do
  end do
end
include 'columns_main.inc'
