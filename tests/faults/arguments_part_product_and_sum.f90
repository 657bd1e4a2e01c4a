! flags: -O2 -march=haswell
! `p` and `q` are stored side by side for the vector code. LLVM then makes their sums as one vector, and fuses none.
subroutine kernel(n, x, y, w)
  integer :: n, i, total
  real(8) :: x(n), y(n), w(8), p, q
  p = (w(1) * w(3) + w(5)) / w(7)
  q = (w(2) + w(6)) / w(8)
  total = 0
  do i = 1, n
    if (x(i) > 5) total = total + 1
    y(i) = merge(p, q, iand(total, 1) == 1) / x(i)
  end do
end subroutine

program main
  integer, volatile :: n = 400
  real(8) :: x(400), y(400), w(8)
  integer(8) :: hash = 0
  x = [(mod(i, 13) + 1, i = 1, 400)]
  do j = 1, 200
    w = [((70 + mod(j * 31 + k * 17, 97)) / 73d0, k = 1, 8)]
    !dir$ noinline
    call kernel((n), x, y, w)
    hash = ieor(ishftc(hash, 1), iparity(transfer(y, hash, 400)))
  end do
  print *, hash
end program
