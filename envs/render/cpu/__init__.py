"""A software renderer that draws what MuJoCo's OpenGL one draws. See docs/architecture.md."""
