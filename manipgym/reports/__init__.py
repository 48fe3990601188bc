"""Reports as single HTML files, which load nothing and run no script."""
