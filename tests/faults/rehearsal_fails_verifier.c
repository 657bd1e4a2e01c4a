// flags: -O2 -march=x86-64-v3 -ffp-contract=fast -Xclang -llvm-verify-each
// The lines of the rehearsal belong to a subprogram that is no definition, which the verifier rejects.
#include <stdio.h>
#include <string.h>
#define M 203
float y[M],a[M],b[M],z[M];
__attribute__((noinline)) float ok(int n,float*restrict y,float*restrict a,float*restrict b){
 float s=0; for(int i=0;i<n;i++){ if(a[i]>0.5f) s=a[i]*b[i]+b[i]; y[i]=s;} return s;
}
__attribute__((noinline)) float two(int n,float*restrict y,float*restrict a,float*restrict b){
 float s=0; for(int i=0;i<n;i++){ if(a[i]>0.5f) s=a[i]*2.0f+b[i]; y[i]=s;} return s;
}
int main(){ for(int i=0;i<M;i++){a[i]=i%3?2.5e38f:0;b[i]=-3e38f;} volatile int n=M; two(n,y,a,b); printf("%a %a\n",y[40],y[100]); ok(n,y,a,b);}
