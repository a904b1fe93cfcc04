"""fairgap beside other libraries, on the same inputs and one core."""
