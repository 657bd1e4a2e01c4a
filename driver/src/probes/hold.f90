subroutine hold(n, x, y)
  integer :: n, x(n), y(n), last, i
  last = 0
  do i = 1, n
    if (x(i) > 0) last = x(i)
    y(i) = last
  end do
end subroutine
