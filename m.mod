!mod$ v1 sum:1a4a60e2b627ddb9
module m
contains
subroutine step(n,x,y)
integer(4),intent(in)::n
real(8),intent(in)::x(1_8:int(n,kind=8))
real(8),intent(out)::y(1_8:int(n,kind=8))
end
subroutine march(n,k,a)
integer(4),intent(in)::n
integer(4),intent(in)::k
real(8),intent(inout)::a(1_8:int(n,kind=8),1_8:int(k+1_4,kind=8))
end
end
