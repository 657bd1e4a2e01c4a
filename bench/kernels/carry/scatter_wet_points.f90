! Unpack ocean points onto the full grid, with a fill value on land. Shape seen in: ocean models.
! prototype: void kernel(int n, const int *wet, const float *packed, float missing, float *grid, int *used);
! inputs: wet = flags(n, p); packed = rand(wet.sum()); missing = -999.0; grid = zeros(n); used = zeros(1)
subroutine kernel(n, wet, packed, missing, grid, used) bind(c)
  use iso_c_binding
  implicit none
  integer(c_int), value :: n
  integer(c_int), intent(in) :: wet(n)
  real(c_float), intent(in) :: packed(*)
  real(c_float), value :: missing
  real(c_float), intent(out) :: grid(n)
  integer(c_int), intent(inout) :: used
  integer :: i
  do i = 1, n
    if (wet(i) /= 0) then
      used = used + 1
      grid(i) = packed(used)
    else
      grid(i) = missing
    end if
  end do
end subroutine
