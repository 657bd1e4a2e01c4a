! The main program of the tests whose `kernel` works on columns of random numbers.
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
