! flags: -O2
! flags: -O3 -march=x86-64-v3
! A BLOCK saves the stack pointer inside the loop, and the EXIT restores it outside. Such a loop cannot move into
! another function.
subroutine keep(o,a,n,k)
 integer n,k,o(n),a(n),i
 k=0
 do i=1,n
  block
   integer t(2)
   t(1)=a(i); t(2)=a(i)*3
   if(t(1)<0) exit
   if(t(1)>3)then
    k=k+1; o(k)=t(2)
   end if
  end block
 end do
 print *,k
end
program p
 integer a(200000),o(200000),k,i
 a=[(mod(i*5,7),i=1,200000)]; a(190000)=-1
 call keep(o,a,200000,k)
 print *,sum(o(1:k))
end
