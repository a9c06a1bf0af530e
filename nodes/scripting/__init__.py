"""What the shell, Python and Java nodes have in common."""
