! flags: -O2 -march=x86-64-v3
! flags: -O3 -march=x86-64-v3
! In a descending loop the vectorizer reverses the sum and not the product, and so parts them.
subroutine kernel(n, m, w, a, b, c, d, y)
  real a(m,n), b(m,n), c(m,n), d(m,n), y(m,n), t(48)
  do i = 1, n
    do j = m, 1, -1
      y(j,1) = y(j,1) + (j*w)*c(1,i)
    end do
  end do
end
include 'columns_main.inc'
