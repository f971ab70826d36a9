naftiko: 1.0.0-alpha2
consumes:
  - import: pets
    location: parts/absent.yaml # <- here
