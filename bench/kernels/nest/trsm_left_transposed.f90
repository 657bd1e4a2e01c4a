! Solve A'*X = alpha*B for an upper triangle, column by column. Shape seen in: reference BLAS.
! prototype: void kernel(int order, int n, double alpha, const double *a, int lda, double *b, int ldb);
! depth: 3
! inputs: order = int((2 * m * k) ** 0.5); lda = ldb = max(order, 1); alpha = 1.5
! inputs: a = 0.01 * rand(order * order) + np.eye(order).ravel(); b = rand(order * n)
subroutine kernel(order, n, alpha, a, lda, b, ldb) bind(c)
  use iso_c_binding
  implicit none
  integer(c_int), value :: order, n, lda, ldb
  real(c_double), value :: alpha
  real(c_double) :: a(lda, *), b(ldb, *), rest
  integer :: i, j, l
  do j = 1, n
    do i = 1, order
      rest = alpha * b(i, j)
      do l = 1, i - 1
        rest = rest - a(l, i) * b(l, j)
      end do
      b(i, j) = rest / a(i, i)
    end do
  end do
end subroutine
