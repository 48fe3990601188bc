"""Two renderers behind one interface: MuJoCo's OpenGL one, and ours for the CPU."""
