project('forward_fill', 'c', 'cpp')

executable('forward_fill', 'forward_fill.c')
executable('forward_fill_cxx', 'forward_fill.cpp')
