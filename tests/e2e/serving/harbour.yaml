naftiko: "1.0.0-alpha2"
info: { label: Harbour, description: Boats and their berths. }
capability:
  consumes:
    - type: http
      namespace: registry
      description: The boat registry.
      baseUri: UPSTREAM
      resources:
        - name: boats
          path: /boats
          operations:
            - name: list
              method: GET
              inputParameters:
                - { name: limit, in: query, type: integer, required: false }
                - { name: flag, in: query, enum: [fi, fr, se], required: false }
            - name: add
              method: POST
              inputParameters:
                - { name: body, in: body, type: object }
        - name: boat
          path: /boats/{id}
          operations:
            - name: get
              method: GET
              inputParameters:
                - { name: id, in: path }
        - name: echo
          path: /echo
          operations:
            - name: echo
              method: POST
              inputParameters:
                - { name: count, in: body, required: false }
                - { name: moored, in: body, required: false }
                - { name: tags, in: body, required: false }
                - { name: pilot, in: body, required: false }
                - { name: visit, in: body, required: false }
                - { name: note, in: body, required: false }
                - { name: tons, in: body, required: false }
  exposes:
    - type: mcp
      namespace: harbour
      description: Ask about boats.
      port: 9090
      tools:
        - name: get-boat
          label: Get a boat
          description: One boat.
          hints: { readOnly: true }
          inputParameters:
            - { name: id, type: string, description: Its id. }
          call: registry.get
        - name: list-boats
          description: Every boat.
          call: registry.list
        - name: find-boats
          description: Boats by flag or by number, but not both.
          inputSchema:
            oneOf: [{ required: [flag] }, { required: [limit] }]
          call: registry.list
        - name: boat-names
          description: The name of every boat.
          call: registry.list
          outputParameters:
            - { type: array, mapping: $., items: { type: string, mapping: $.name } }
        - name: add-boat
          description: Registers a boat.
          call: registry.add
        - name: berth
          description: A boat, with the chart of its quay.
          inputParameters:
            - { name: quay, type: string, description: Where it lies. }
          call: registry.get
          with: { id: "1" }
          attach: ["harbour://rules/charts/{{quay}}.png"]
        - name: survey
          description: Three calls in turn.
          steps:
            - { type: call, name: first, call: registry.get, with: { id: a } }
            - { type: call, name: second, call: registry.get, with: { id: $.first.name } }
            - { type: call, name: third, call: registry.get, with: { id: $.second.name } }
      resources:
        - { name: rules, label: Rules, description: Harbour rules., uri: "harbour://rules", location: "file:///./rules" }
        - name: boat
          label: Boat
          description: One boat.
          uri: "harbour://boats/{id}"
          call: registry.get
        - name: fleet
          label: Fleet
          description: The boats under one flag.
          uri: "harbour://fleets/{flag}"
          call: registry.list
      prompts:
        - name: greet
          label: Greet
          description: Greets a skipper.
          arguments:
            - { name: skipper, description: Who to greet. }
          template:
            - { role: user, content: "Welcome {{skipper}} ashore.", attach: ["harbour://rules/speed.md"] }
    - type: rest
      namespace: harbour-api
      port: 8080
      resources:
        - path: /boats/{id}
          description: One boat.
          operations:
            - method: GET
              name: get-boat
              inputParameters:
                - { name: id, in: path, type: string, description: Its id. }
              call: registry.get
        - path: /boats
          description: Every boat.
          operations:
            - { method: POST, name: add-boat, call: registry.add, with: { body: rest.body } }
        - path: /echo/{count}
          description: Inputs from every place.
          operations:
            - method: POST
              name: echo
              call: registry.echo
              inputParameters:
                - { name: count, in: path, type: integer, description: A count. }
                - { name: moored, in: query, type: boolean, required: true, description: A flag. }
                - { name: tags, in: query, type: array, schema: { items: { type: integer } }, required: false, description: Tags. }
                - { name: pilot, in: header, type: string, required: true, description: A name. }
                - { name: visit, in: cookie, type: integer, required: false, description: A number. }
                - { name: note, in: body, type: string, required: true, description: A note. }
                - { name: tons, in: body, type: number, value: $.cargo.tons, required: false, description: A weight. }
        - path: /survey
          description: Two calls in turn.
          operations:
            - method: GET
              name: survey
              steps:
                - { type: call, name: first, call: registry.get, with: { id: a } }
                - { type: call, name: second, call: registry.get, with: { id: $.first.name } }
        - path: /raw/{path}
          description: The registry itself.
          forward: { targetNamespace: registry, trustedHeaders: [X-Pilot] }
    - type: skill
      namespace: harbour-skills
      port: 8081
      skills:
        - name: harbour-master
          description: "Runs a harbour --- boats: berths, \"fees\" and all."
          license: Apache-2.0
          argument-hint: a boat's name
          metadata: { version: "1.0" }
          location: "file:///./rules"
          tools:
            - { name: look-up, description: Finds a boat., from: { sourceNamespace: harbour, action: get-boat } }
            - { name: echo, description: Sends everything., from: { sourceNamespace: harbour-api, action: echo } }
            - { name: speed, description: The speed limit., instruction: speed.md }
