// flags: -O2 -march=haswell
// flags: -O2
// Unrolled, the rounds are one chain of some 65,000 operations, which must not be followed by recursion.
#include <stdio.h>
static const unsigned char z[16]={0,1,4,8,5,2,3,6,9,12,13,10,7,11,14,15};
#define S x=(x*x+3)^(x>>3);
#define S4 S S S S
#define S16 S4 S4 S4 S4
__attribute__((noinline)) void f(unsigned*restrict in,unsigned*restrict out){
#pragma nounroll
for(int i=0;i<8;i++){unsigned x=in[i];
#pragma nounroll
for(int j=0;j<16;j++)
#pragma nounroll
for(int k=0;k<64;k++){S16}
out[z[i]]=x;}}
unsigned a[16]={1,2,3},b[16];
int main(){f(a,b);printf("%u\n",b[1]);}
