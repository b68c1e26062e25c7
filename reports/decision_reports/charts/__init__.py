"""Charts as inline SVG. Positions are percentages of the frame, so a chart stretches and its text keeps its size."""
