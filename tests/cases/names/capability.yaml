naftiko: 1.0.0-alpha2
binds:
  - {namespace: vault, location: keys.env, keys: {KEY: DESK_KEY}}
capability:
  consumes:
    - type: http
      namespace: desk
      description: Names that clash, and values that are missing.
      baseUri: http://upstream.test
      resources:
        - path: /people
          operations:
            - {name: people}
            - name: search
              inputParameters:
                - {name: q, in: query}
                - {name: key, in: query, value: "{{KEY}}"}
                - {name: includeSecret, in: query, value: "false"}
              outputParameters: [{name: echo, type: string, value: "{{key}}"}]
        - path: /people/{id}
          operations: [{name: person}]
        - path: /teams/{id}
          operations: [{name: team}]
        - path: /tickets
          operations:
            - {name: few, inputParameters: [{name: limit, in: query, type: integer, default: 10}]}
            - {name: many, inputParameters: [{name: limit, in: query, type: integer, default: 500}]}
            - {name: any, inputParameters: [{name: limit, in: query, type: integer}]}
            - {name: purge, method: DELETE, inputParameters: [{name: owner, in: query, required: true}]}
            - {name: open, method: POST}
            - {name: by-state, inputParameters: [{name: state, in: query, required: true, default: open}]}
            - name: assign
              method: PUT
              inputParameters: [{name: to, in: body, required: true, schema: {type: [string, "null"]}}]
    - type: http
      namespace: more
      description: Values that a request cannot do without.
      baseUri: http://upstream.test
      resources:
        - path: /tickets
          operations:
            - {name: tag, method: PATCH, inputParameters: [{name: tags, in: body}, {name: note, in: body}]}
            - {name: purge-mine, method: DELETE, inputParameters: [{name: owner, in: query, default: me}]}
            - name: purge-fixed
              method: DELETE
              inputParameters: [{name: owner, in: query, required: true, value: "{{user}}"}]
            - name: as-tenant
              inputParameters: [{name: tenant, in: header, required: true, schema: {type: [array, "null"]}}]
            - name: echo-fixed
              inputParameters: [{name: b, in: query, value: "5"}, {name: a, in: query, value: "v{{b}}"}]
        - path: /people/{id}
          operations: [{name: remove, method: DELETE, inputParameters: [{name: id, in: path, value: "u-{{user}}"}]}]
  aggregates:
    - namespace: shared
      label: Shared
      functions:
        - name: purge
          description: Deletes one person's tickets.
          inputParameters: [{name: who, type: string}]
          call: desk.purge
          with: {owner: "{{who}}"}
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - name: purge
          inputParameters: [{name: who, type: string}, {name: owner, type: string, required: false}]
          steps:
            - &people {type: call, name: people, call: desk.people}
            - &hit {type: lookup, name: hit, index: people, match: name, lookupValue: "{{who}}"}
            - {type: call, name: gone, call: desk.purge, with: {owner: $.hit.id}}
        - name: purge-by-text
          steps: [*people, *hit, {type: call, name: gone, call: desk.purge, with: {owner: "id:{{hit.id}}"}}]
        - name: purge-by-list
          steps: [*people, {type: call, name: gone, call: desk.purge, with: {owner: "$.people.missing[*].id"}}]
        - name: open-then-purge
          inputParameters: [{name: owner, type: string, required: false}]
          steps: [{type: call, name: made, call: desk.open}, {type: call, name: gone, call: desk.purge}]
        - {name: purge-by-function, ref: shared.purge, inputParameters: [{name: who, type: string, required: false}]}
        - {name: assign, call: desk.assign}
        - name: search
          inputParameters: [{name: key, type: string}]
          call: desk.search
          with: {q: "{{key}}"}
          outputParameters: [{type: object, properties: {key: {type: string, value: "{{key}}"}}}]
        - name: search-in-steps
          steps: [{type: call, name: found, call: desk.search}]
          mappings: [{targetName: found, value: $.found}]
        - name: twice
          inputParameters: [{name: id, type: string}]
          steps: [{type: call, name: id, call: desk.person}, {type: call, name: team, call: desk.team}]
        - name: by-step
          steps: [{type: call, name: id, call: desk.people}, {type: call, name: team, call: desk.team}]
        - name: defaults
          steps:
            - {type: call, name: few, call: desk.few}
            - {type: call, name: many, call: desk.many}
            - {type: call, name: any, call: desk.any}
        - name: paths
          inputParameters: [{name: box, type: object}]
          steps:
            - {type: call, name: get-person, call: desk.person, with: {id: $.box.id}}
            - {type: call, name: team, call: desk.team, with: {id: "$['get-person'].team"}}
          mappings: [{targetName: ids, value: "$.team.missing[*].id"}]
        - {name: as-text, call: desk.person, with: {id: "{{!}}cases.test"}}
        - {name: missed, call: desk.people, outputParameters: [{type: string, mapping: $.nmae}]}
        - name: typed
          call: desk.people
          outputParameters:
            - type: object
              properties:
                size: {type: number, mapping: $.size}
                rows: {type: array, mapping: $.rows, items: {type: object, properties: {id: {type: string, mapping: $.id}}}}
        - name: open-then-purge-many
          steps: [{type: call, name: made, call: desk.open}, {type: call, name: gone, call: desk.purge}]
        - name: by-default
          steps:
            - *people
            - {type: call, name: none, call: desk.by-state, with: {state: []}}
            - {type: call, name: half, call: desk.by-state, with: {state: "is:{{people.missing}}"}}
        - name: clear-tags
          steps: [*people, &nobody {type: lookup, name: hit, index: people, match: name, lookupValue: nobody},
            {type: call, name: set, call: more.tag, with: {tags: "$.hit.tags[*]", note: x}}]
        - name: purge-all-found
          steps: [*people, {type: call, name: gone, call: more.purge-mine, with: {owner: "$.people.missing[*]"}}]
        - {name: purge-fixed, call: more.purge-fixed}
        - name: remove-missed
          steps: [*people, *nobody, {type: call, name: gone, call: more.remove, with: {user: $.hit.id}}]
        - name: purge-list-with-gap
          steps: [*people, *nobody, {type: call, name: gone, call: desk.purge, with: {owner: ["user:{{hit.id}}"]}}]
        - name: assign-hollow
          steps: [*people, *nobody, {type: call, name: set, call: desk.assign, with: {to: {id: "{{hit.id}}"}}}]
        - {name: as-tenant, call: more.as-tenant}
        - {name: echo-fixed, call: more.echo-fixed}
        - name: look-then-open
          steps: [*people, {type: call, name: made, call: desk.open}]
        - name: unread
          steps: [*people, {type: call, name: few, call: desk.few}]
    - type: rest
      namespace: routes
      port: 8080
      resources:
        - path: /pair/{id}
          operations:
            - method: GET
              steps:
                - {type: call, name: one, call: desk.person, with: {id: rest.path.id}}
                - {type: call, name: two, call: desk.team, with: {id: rest.query.id}}
        - path: /mixed/{id}
          operations:
            - method: GET
              steps:
                - {type: call, name: one, call: desk.team, with: {id: rest.query.id}}
                - {type: call, name: two, call: desk.person}
