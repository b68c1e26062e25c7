"""What NumPy code does to one row, written down as a formula that Python or a database can work out.

A policy's steps are written once, for arrays. Given `Traced` arrays, the same code returns `Term`s in place of numbers.
`evaluating` works those out for one row, and `sql` writes them as a SELECT.
"""
