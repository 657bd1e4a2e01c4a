! C = alpha*A'*A + beta*C on the lower triangle, one ordered dot product per cell. Shape seen in: reference BLAS.
! prototype: void kernel(int order, int k, double alpha, const double *a, int lda, double beta, double *c, int ldc);
! depth: 3
! inputs: order = int((2 * n * m) ** 0.5); lda = max(k, 1); ldc = max(order, 1); alpha = 0.75; beta = 0.5; a = rand(k * order) - 0.5; c = rand(order * order)
subroutine kernel(order, k, alpha, a, lda, beta, c, ldc) bind(c)
  use iso_c_binding
  implicit none
  integer(c_int), value :: order, k, lda, ldc
  real(c_double), value :: alpha, beta
  real(c_double) :: a(lda, *), c(ldc, *), total
  integer :: i, j, l
  do j = 1, order
    do i = j, order
      total = 0
      do l = 1, k
        total = total + a(l, i) * a(l, j)
      end do
      if (beta == 0) then
        c(i, j) = alpha * total
      else
        c(i, j) = alpha * total + beta * c(i, j)
      end if
    end do
  end do
end subroutine
