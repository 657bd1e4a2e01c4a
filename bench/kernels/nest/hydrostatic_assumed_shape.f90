! Integrate pressure down each column, on assumed-shape arrays, and note the first level past a limit. Shape seen in: ocean models.
! prototype: void kernel(int n, int m, const double *rho, const double *dz, double *pressure, int *level);
! depth: 2
! inputs: rho = 1000 + rand(n * m); dz = 1 + rand(m); pressure = zeros(n * m); level = zeros(n)
subroutine kernel(n, m, rho, dz, pressure, level) bind(c)
  use iso_c_binding
  implicit none
  integer(c_int), value :: n, m
  real(c_double) :: rho(n, m), dz(m), pressure(n, m)
  integer(c_int) :: level(n)
  call integrate(rho, dz, pressure, level)
contains
  subroutine integrate(density, thickness, p, deep)
    real(c_double), intent(in) :: density(:, :), thickness(:)
    real(c_double), intent(out) :: p(:, :)
    integer(c_int), intent(out) :: deep(:)
    real(c_double) :: above
    integer :: i, lev
    do i = 1, size(p, 1)
      above = 0
      deep(i) = 0
      do lev = 1, size(p, 2)
        above = above + 9.81d0 * density(i, lev) * thickness(lev)
        p(i, lev) = above
        if (deep(i) == 0 .and. above > 5d5) deep(i) = lev
      end do
    end do
  end subroutine
end subroutine
