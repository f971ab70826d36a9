naftiko: 1.0.0-alpha2
consumes:
  - import: pets
    location: import-cycle.yaml # <- here
