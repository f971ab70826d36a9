# What the console's tests serve. `names` in `survey-fleet` has a slip, and `tow-ship` is broken, on purpose.
naftiko: 1.0.0-alpha2
info: {label: Harbour, description: Ships and their berths.}
binds:
  - {namespace: env, keys: {PORT_KEY: PORT_KEY}}
capability:
  consumes:
    - type: http
      namespace: port
      description: The port's register.
      baseUri: http://localhost:7000
      authentication: {type: bearer, token: "{{PORT_KEY}}"}
      resources:
        - path: /ships
          operations:
            - name: list-ships
              inputParameters: [{name: flag, in: query, type: string, required: false}]
        - path: /ships/{id}
          operations: [{name: get-ship}, {name: remove-ship, method: DELETE}]
        - path: /berths
          operations:
            - name: book-berth
              method: POST
              inputParameters:
                - {name: ship, in: body, type: integer, required: true, description: The ship's number.}
                - {name: quay, in: body, type: string, enum: [north, south], required: true}
                - {name: pilot, in: body, type: boolean, required: false}
                - name: stay
                  in: body
                  type: object
                  required: true
                  schema:
                    allOf:
                      - properties: {from: {type: string, format: date}}
                      - properties: {nights: {type: integer, minimum: 1}}
                - {name: cargo, in: body, type: array, schema: {items: {type: string}}, required: false}
        - path: /files/{name}
          operations: [{name: get-file}]
        - path: /tide
          operations: [{name: wait-for-tide}]
  exposes:
    - type: mcp
      namespace: harbour
      port: 9090
      tools:
        - name: list-ships
          description: Lists the ships that are in port.
          call: port.list-ships
        - name: get-ship
          description: Reads one ship's entry in the register.
          call: port.get-ship
        - name: survey-fleet
          description: Reads each ship of at least a given weight.
          inputParameters: [{name: tons, type: integer, description: The least weight.}]
          steps:
            - {name: ships, call: port.list-ships}
            - name: heavy
              type: forEach
              items: ships.items
              concurrency: 2
              do:
                call: port.get-ship
                onlyIf: item.tons >= tons
                with: {id: $.item.id}
            - name: total
              type: script
              source: |
                const seen = context.heavy.filter(Boolean);
                console.log("read", seen.length, "ships");
                result = seen.reduce((sum, ship) => sum + ship.tons, 0);
          mappings:
            - {targetName: tons, value: $.total}
            - {targetName: names, value: "$.heavy[*].nmae"}
        - name: book-berth
          description: Books a berth for a ship.
          call: port.book-berth
        - name: strike-off
          description: Takes a ship out of the register, once a person has agreed.
          inputParameters: [{name: id, type: string}]
          steps:
            - {name: ship, call: port.get-ship}
            - type: elicit
              name: confirm
              message: Strike off {{ship.name}}?
              fields:
                reason: {enum: [sold, sunk]}
            - {name: gone, call: port.remove-ship}
        - name: get-file
          description: Fetches a chart, a photo or a notice.
          call: port.get-file
        - name: wait-for-tide
          description: Answers at high water.
          call: port.wait-for-tide
        - name: close-port
          description: For the harbour master alone.
          steps: [{name: ships, call: port.list-ships, onlyIf: auth.claims.role == 'master'}]
        - name: tow-ship
          description: Orders a tug.
          call: port.get-shp
    - type: rest
      namespace: harbour-rest
      port: 8080
      resources:
        - path: /ships/{id}
          description: The register.
          operations:
            - {name: read-ship, method: GET, description: One ship., call: port.get-ship}
    - type: skill
      namespace: harbour-skills
      port: 8081
      skills:
        - name: plan-arrivals
          description: How to find a berth for each ship that is due.
          instructions: List the ships, and book a berth for each.
          tools:
            - {name: book-berth, from: {sourceNamespace: harbour, action: book-berth}}
