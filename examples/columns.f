C     EACH COLUMN OF A IS THE ONE BEFORE IT PLUS A COLUMN OF B.
      SUBROUTINE ACCUM(N, M, A, B)
      REAL A(N, M + 1), B(N, M)
*VOCL LOOP,UNROL(4)
      DO 20 J = 1, M
        DO 10 I = 1, N
          A(I, J + 1) = A(I, J) + B(I, J)
   10   CONTINUE
   20 CONTINUE
      END
