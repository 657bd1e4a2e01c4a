! Days since the last rain, and the longest such spell. Shape seen in: climate index packages.
! prototype: void kernel(int n, const float *rain, float wet, int *spell, int *longest);
! inputs: rain = flags(n, p) * (2 + rand(n)); wet = 1.0; spell = zeros(n); longest = zeros(1)
subroutine kernel(n, rain, wet, spell, longest) bind(c)
  use iso_c_binding
  implicit none
  integer(c_int), value :: n
  real(c_float), intent(in) :: rain(n)
  real(c_float), value :: wet
  integer(c_int), intent(out) :: spell(n), longest
  integer :: day, dry
  dry = 0
  longest = 0
  do day = 1, n
    if (rain(day) < wet) then
      dry = dry + 1
    else
      dry = 0
    end if
    spell(day) = dry
    longest = max(longest, dry)
  end do
end subroutine
