! A remark names an array, not its COMMON block, and a subroutine without the compiler's underscore.
! REQUIRES: flang
! RUN: flang -O2 -g %avx2 %load -S -o /dev/null %s 2>&1 | FileCheck %s
subroutine scatter(n)
  integer :: x(1000), bins(100, 100), held
  common /work/ x, bins
  held = 1
  ! CHECK: the store to `bins` goes to an address that depends on the data
  do i = 1, n
    if (x(i) > 0) held = x(i)
    bins(held, 2) = i
  end do
end

subroutine calls(n, x)
  integer :: x(n), total
  total = 0
  ! CHECK: it calls `show`,
  do i = 1, n
    total = total + x(i)
    call show(total + 1)
  end do
end
