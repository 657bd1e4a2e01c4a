! Unwrap a phase by counting whole turns. Shape seen in: signal-processing libraries.
! prototype: void kernel(int n, const double *phase, double *unwrapped);
! inputs: phase = np.cumprod(1 - 2 * flags(n, p)) * (2 + rand(n)); unwrapped = zeros(n)
subroutine kernel(n, phase, unwrapped) bind(c)
  use iso_c_binding
  implicit none
  integer(c_int), value :: n
  real(c_double), intent(in) :: phase(n)
  real(c_double), intent(out) :: unwrapped(n)
  real(c_double), parameter :: pi = 3.141592653589793d0
  real(c_double) :: jump
  integer :: i, turns
  if (n < 1) return
  turns = 0
  unwrapped(1) = phase(1)
  do i = 2, n
    jump = phase(i) - phase(i - 1)
    if (jump > pi) then
      turns = turns - 1
    else if (jump < -pi) then
      turns = turns + 1
    end if
    unwrapped(i) = phase(i) + 2 * pi * turns
  end do
end subroutine
