! The Thomas algorithm down each column, with a scratch column. Shape seen in: vertical diffusion in atmosphere models.
! prototype: void kernel(int n, int m, const double *off, const double *diag, double *rhs, double *work);
! depth: 2
! inputs: off = -rand(n * m); diag = 3 + rand(n * m); rhs = rand(n * m); work = zeros(m)
subroutine kernel(n, m, off, diag, rhs, work) bind(c)
  use iso_c_binding
  implicit none
  integer(c_int), value :: n, m
  real(c_double), intent(in) :: off(m, n), diag(m, n)
  real(c_double) :: rhs(m, n), work(m), pivot
  integer :: col, lev
  if (m < 1) return
  do col = 1, n
    pivot = diag(1, col)
    rhs(1, col) = rhs(1, col) / pivot
    do lev = 2, m
      work(lev) = off(lev - 1, col) / pivot
      pivot = diag(lev, col) - off(lev, col) * work(lev)
      rhs(lev, col) = (rhs(lev, col) - off(lev, col) * rhs(lev - 1, col)) / pivot
    end do
    do lev = m - 1, 1, -1
      rhs(lev, col) = rhs(lev, col) - work(lev + 1) * rhs(lev + 1, col)
    end do
  end do
end subroutine
