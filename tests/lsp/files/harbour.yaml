naftiko: 1.0.0-alpha2
info: {label: "⚓ Hafen 🏗", description: Berths and ships}
binds:
  - namespace: env
    keys: {PORT_TOKEN: HARBOUR_TOKEN}
capability:
  definitions:
    schemas:
      Berth:
        type: object
        properties:
          depth: {type: number, description: In metres}
          cranes: {type: array, items: {type: object, properties: {reach: {type: number}}}}
  consumes:
    - {import: ships, location: lib/registry.yaml, as: registry}
    - namespace: port
      type: http
      description: The port's own API
      baseUri: https://port.harbour.test
      authentication: {type: bearer, token: "{{env.PORT_TOKEN}}"}
      resources:
        - name: berths
          path: /berths/{berth}
          operations:
            - name: get-berth
              method: GET
              returns: Berth
              inputParameters:
                - {name: berth, in: path}
                - {name: "page[size]", in: query}
                - {name: note, in: query}
  aggregates:
    - namespace: desk
      label: Desk
      functions:
        - name: find
          description: Finds a ship
          inputParameters: [{name: number, type: string}]
          call: registry.get-ship
          with: {imo: "{{number}}"}
  exposes:
    - type: mcp
      namespace: harbour
      port: 8000
      tools:
        - name: find-ship
          ref: desk.find
        - name: berth-of
          description: Where a ship lies
          inputParameters:
            - {description: "🔢 Which ship", name: vessel, type: string}
            - {name: greeting, type: string}
          steps:
            - name: the-ship
              call: registry.get-ship
              with:
                imo: "{{vessel}}"
            - name: place
              onlyIf: the_ship.title != ''
              call: port.get-berth
              with: {note: "🚢é {{greeting}}", berth: $.the-ship.berth}
            - name: each
              type: forEach
              items: place.cranes
              as: crane
              do:
                call: port.get-berth
                with:
                  berth: "{{crane.reach}}"
          mappings:
            - {targetName: depth, value: $.place.depth}
      prompts:
        - name: hail
          arguments: [{name: callsign}]
          template: [{role: user, content: "Hail {{callsign}}"}]
