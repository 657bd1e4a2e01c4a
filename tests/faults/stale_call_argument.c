// flags: -O2 -march=x86-64-v3
// A scatter changes what the next search reads. The stale value must not be passed to a call.
#include <stdio.h>
__attribute__((noinline)) int ratio(int a){ return 1000/a; }
__attribute__((noinline)) void f(int n,int k,const int*x,const int*w,int*cnt){
  for(int i=0;i<n;i++){
    int best=0; float least=1e30f,s=0;
    for(int c=0;c<k;c++){ float d=ratio(x[i]-w[c]); s=s*0.5f+d; if(s<least){least=s;best=c;} }
    cnt[best]+=1;
  }
}
int x[4096],w[64];
int main(){
  for(int r=0;r<20;r++){
  for(int c=0;c<64;c++)w[c]=1000000+c;
  w[0]=1;
  for(int i=0;i<4096;i++)x[i]=i;
  f(4096,64,x,w,w);}
  printf("%d\n",w[0]);
}
