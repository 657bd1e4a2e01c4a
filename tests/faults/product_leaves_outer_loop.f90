! flags: -O2 -march=x86-64-v3
! flags: -O3 -march=x86-64-v3
! Once the inner loop is unrolled, LICM moves the product out of the outer loop.
subroutine kernel(n, m, w, a, b, c, d, y)
  real a(m,n), b(m,n), c(m,n), d(m,n), y(m,n), t(48)
  do i = 1, n
    do j = 1, 48
      y(j,i) = c(j,i) + w*a(j,1)
    end do
  end do
end
include 'columns_main.inc'
