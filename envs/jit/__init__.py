"""Compiling kernels, and the SIMD values and vector maths that they are written in."""
