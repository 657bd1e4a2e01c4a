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
program p
  integer, parameter :: n = 2048, m = 100
  real, save :: a(m,n), b(m,n), c(m,n), d(m,n), y(m,n)
  integer, volatile :: rows, columns
  real, volatile :: w
  integer(8) s
  s = 1; rows = m; columns = n; w = 0.3
  call fill(a); call fill(b); call fill(c); call fill(d)
  call kernel((columns), (rows), (w), a, b, c, d, y)
  print *, sum(int(transfer(y, [0]), 8))
contains
  subroutine fill(v)
    real v(m*n)
    do i = 1, m*n
      s = mod(s*48271, 2147483647_8); v(i) = real(s)/2147483647.
    end do
  end
end
