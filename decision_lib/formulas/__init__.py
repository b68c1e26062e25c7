"""What NumPy code does to one row, written down as a formula that Python or a database can work out."""
