openapi: 3.1.0 # <- here
paths: {}
