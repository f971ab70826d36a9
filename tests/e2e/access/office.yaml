naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: up
      baseUri: UPSTREAM
      resources:
        - {name: lobby, path: /lobby, operations: [{name: lobby, method: GET}]}
        - {name: inner, path: /inner, operations: [{name: inner, method: GET}]}
        - name: shelf
          path: /shelf/{{shelf}}
          operations:
            - {name: shelf, method: GET, inputParameters: [{name: shelf, in: path, type: string, enum: [vault-a]}]}
  exposes:
    - type: mcp
      namespace: tools
      port: 9090
      authentication: GUARD
      ttlMs: 60000
      cacheScope: public
      card: {name: test.example/office, version: 1.0.0, description: An office}
      toolSearch: {mode: listed, deferDestructive: true}
      tools:
        - {name: open-lobby, description: Opens a door, call: up.lobby}
        - {name: lobby-tour, description: Shows the way, call: up.lobby, attach: ["vault://ledger"]}
        - {name: lobby-later, ref: jobs.later}
        - {name: open-vault, description: Opens a door, tags: [vault], call: up.inner, authorization: RULE}
        - {name: vault-later, ref: jobs.later, authorization: RULE}
        - name: vault-asks
          description: Asks first
          authorization: RULE
          steps:
            - {name: sure, type: elicit, message: Has it been reached?}
            - {name: open, type: call, call: up.inner}
      resources:
        - {name: lobby-news, uri: "lobby://news", call: up.lobby}
        - {name: lobby-files, uri: "lobby://files", location: "file:///./lobby"}
        - {name: vault-ledger, uri: "vault://ledger", call: up.inner, authorization: RULE}
        - {name: vault-shelf, uri: "vault://shelves/{shelf}", call: up.shelf, authorization: RULE}
        - {name: vault-files, uri: "vault://files", location: "file:///./vault", authorization: RULE}
      prompts:
        - {name: lobby-brief, template: [{role: user, content: Read this, attach: ["vault://ledger"]}]}
        - {name: vault-brief, template: [{role: user, content: reached}], authorization: RULE}
    - type: rest
      namespace: api
      port: 8080
      authentication: GUARD
      ttlMs: 60000
      cacheScope: public
      resources:
        - path: /doors
          operations:
            - {name: list-lobby, method: GET, call: up.lobby}
            - {name: lock-vault, method: DELETE, call: up.inner, authorization: RULE}
        - path: /vault
          authorization: RULE
          operations:
            - {name: read-vault, method: GET, call: up.inner}
        - {name: vault-pass, path: "/vault-pass/{path}", forward: {targetNamespace: up, authorization: RULE}}
    - type: skill
      namespace: skills
      port: 8081
      authentication: GUARD
      skills:
        - name: doors
          description: Opens doors
          tools:
            - {name: open-lobby, from: {sourceNamespace: tools, action: open-lobby}}
            - {name: open-vault, from: {sourceNamespace: tools, action: open-vault}}
        - name: vault-only
          description: Has one tool
          tools: [{name: read-vault, from: {sourceNamespace: api, action: read-vault}}]
        - {name: vault-notes, description: reached, authorization: RULE}
  aggregates:
    - namespace: jobs
      functions:
        - {name: later, description: Takes long, call: up.inner, semantics: {interaction: {mode: task}}}
