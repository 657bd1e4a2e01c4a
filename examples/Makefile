CFLAGS ?= -O2

forward_fill: forward_fill.c
