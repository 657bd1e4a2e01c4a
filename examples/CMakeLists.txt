cmake_minimum_required(VERSION 3.19)
project(forward_fill C CXX)

add_executable(forward_fill forward_fill.c)
add_executable(forward_fill_cxx forward_fill.cpp)
