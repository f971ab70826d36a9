naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: desk
      description: Filters that are written into the path.
      baseUri: http://upstream.test
      resources:
        - {path: /people, operations: [{name: people}]}
        - {path: "/tickets?owner={{owner}}", operations: [{name: purge, method: DELETE}]}
        - {path: "/notes?owner={owner}", operations: [{name: purge-notes, method: DELETE}]}
        - {path: "/drafts?owner={{owner | lower}}", operations: [{name: purge-drafts, method: DELETE}]}
        - {path: "/people/{{login | lower}}", operations: [{name: remove, method: DELETE}]}
        - {path: '/log?after={{after | default("")}}', operations: [{name: log}]}
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - name: purge
          steps:
            - &people {type: call, name: people, call: desk.people}
            - &hit {type: lookup, name: hit, index: people, match: name, lookupValue: Ada}
            - {type: call, name: gone, call: desk.purge, with: {owner: $.hit.id}}
        - name: purge-by-text
          steps: [*people, *hit, {type: call, name: gone, call: desk.purge, with: {owner: "id:{{hit.id}}"}}]
        - name: purge-notes
          steps: [*people, *hit, {type: call, name: gone, call: desk.purge-notes, with: {owner: $.hit.id}}]
        - name: purge-drafts
          steps: [*people, *hit, {type: call, name: gone, call: desk.purge-drafts, with: {owner: $.hit.id}}]
        - name: remove
          steps: [*people, *hit, {type: call, name: gone, call: desk.remove, with: {login: "U-{{hit.id}}"}}]
        - name: log
          steps: [*people, *hit, {type: call, name: lines, call: desk.log, with: {after: $.hit.id}}]
