naftiko: 1.0.0-alpha2
capability:
	exposes: [] # <- here
