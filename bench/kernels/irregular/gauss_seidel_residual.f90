! Successive over-relaxation in place, which also finds the largest change.
! prototype: double kernel(int n, int m, double omega, double *u, const double *f);
! depth: 2
! inputs: omega = 1.5; u = rand((n + 2) * (m + 2)); f = rand((n + 2) * (m + 2))
function kernel(n, m, omega, u, f) bind(c) result(largest)
  use iso_c_binding
  integer(c_int), value :: n, m
  real(c_double), value :: omega
  real(c_double) :: u(0:m+1, 0:n+1), f(0:m+1, 0:n+1), largest, change
  largest = 0
  do j = 1, n
    do i = 1, m
      change = omega * ((u(i-1, j) + u(i+1, j) + u(i, j-1) + u(i, j+1) - f(i, j)) / 4 - u(i, j))
      u(i, j) = u(i, j) + change
      largest = max(largest, abs(change))
    end do
  end do
end function
