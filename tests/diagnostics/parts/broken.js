// The brace is never closed.
result = {;
