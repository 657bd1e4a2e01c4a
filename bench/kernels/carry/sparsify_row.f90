! Keep the entries above a drop tolerance, with their columns. Shape seen in: sparse solvers.
! prototype: int kernel(int n, const double *dense, double tol, double *val, int *col);
! inputs: keep = flags(n, p); dense = keep * (1 + rand(n)) * rng.choice([-1, 1], n); tol = 0.5; val = zeros(keep.sum()); col = zeros(keep.sum())
function kernel(n, dense, tol, val, col) result(nnz) bind(c)
  use iso_c_binding
  implicit none
  integer(c_int), value :: n
  real(c_double), intent(in) :: dense(n)
  real(c_double), value :: tol
  real(c_double) :: val(*)
  integer(c_int) :: col(*), nnz
  integer :: j
  nnz = 0
  do j = 1, n
    if (abs(dense(j)) > tol) then
      nnz = nnz + 1
      val(nnz) = dense(j)
      col(nnz) = j
    end if
  end do
end function
