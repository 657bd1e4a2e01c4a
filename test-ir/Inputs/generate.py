"""Prints a function that is large in one way: `generate.py SHAPE SIZE`."""

import sys


def single_loop(body: str, parameters: str = "", before: str = "") -> str:
    return f"""void large(long n, const int *x, int *y{parameters}) {{
int held = 0; {before}
for (long i = 0; i < n; i++) {{
int v = x[i];
if (v) held = v;
{body}
y[i] = held + v;
}}
}}"""


def statements(size: int) -> str:
    return single_loop("\n".join(f"v = (v ^ {at + 1}) * {2 * at + 3}u;" for at in range(size)))


def conditions(size: int) -> str:
    opened = "\n".join(f"if (x[i + {at + 1}] > {at}) {{ held = v + {at};" for at in range(size))
    return single_loop(opened + "}" * size)


def cases(size: int) -> str:
    labels = "\n".join(f"case {at * at}:" for at in range(size))
    return single_loop(f"switch (v) {{\n{labels}\ny[n] = held;\n}}")


def pointers(size: int) -> str:
    body = "\n".join(f"p{at}[i] = held + {at};" for at in range(size))
    return single_loop(body, parameters="".join(f", int *p{at}" for at in range(size)))


def carried(size: int) -> str:
    body = "\n".join(f"if (x[i + 1] == {at}) s{at} = v; v += s{at};" for at in range(size))
    return single_loop(body, before="".join(f"int s{at} = 0;" for at in range(size)))


def depth(size: int) -> str:
    loops = "\n".join(f"for (long i{at} = 0; i{at} < n; i{at}++)" for at in range(size))
    index = " + ".join(f"i{at}" for at in range(size))
    return f"void large(long n, const float *x, float *y) {{\n{loops}\ny[i{size - 1}] += x[{index}];\n}}"


def loops(size: int) -> str:
    """This one is IR, since clang itself needs minutes for thousands of loops."""
    each = """
loop{at}:
  %i{at} = phi i64 [ 0, %before{at} ], [ %next{at}, %loop{at} ]
  %old{at} = phi i32 [ {at}, %before{at} ], [ %new{at}, %loop{at} ]
  %cell{at} = getelementptr inbounds i32, ptr %x, i64 %i{at}
  %v{at} = load i32, ptr %cell{at}
  %gap{at} = icmp eq i32 %v{at}, {at}
  %new{at} = select i1 %gap{at}, i32 %old{at}, i32 %v{at}
  store i32 %new{at}, ptr %cell{at}
  %next{at} = add nuw nsw i64 %i{at}, 1
  %done{at} = icmp eq i64 %next{at}, %n
  br i1 %done{at}, label %after{at}, label %loop{at}
after{at}:
  call void @separate()
  br label %before{following}
before{following}:"""
    body = "\n  ".join(each.format(at=at, following=at + 1) + f"\n  br label %loop{at + 1}" for at in range(size))
    return f"""target triple = "x86_64-unknown-linux-gnu"
declare void @separate()
define void @large(i64 %n, ptr %x) "target-cpu"="x86-64-v3" {{
before0:
  br label %loop0{body}
loop{size}:
  ret void
}}"""


SHAPES = {shape.__name__: shape for shape in (statements, conditions, cases, pointers, carried, depth, loops)}

if __name__ == "__main__":
    print(SHAPES[sys.argv[1]](int(sys.argv[2])))
