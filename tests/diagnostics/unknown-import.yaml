naftiko: 1.0.0-alpha2
consumes:
  - import: pest # <- here
    location: parts/pets.yaml
