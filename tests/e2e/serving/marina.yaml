ikanos: 1.0.0-beta11
info: {title: Marina, description: Berths for visitors., version: 2.1.0, publisher: test.marina}
capability:
  binds:
    - {namespace: env, keys: {KEY: MARINA_KEY}}
  consumes:
    - type: http
      namespace: office
      description: The marina's office.
      baseUri: UPSTREAM
      resources:
        berths:
          path: /berths
          queryParameters: [quay]
          operations:
            list_berths: {method: GET}
            book-berth: {method: POST, idempotencyKey: true}
            free-berths: {method: DELETE}
        tides:
          path: /tides
          operations:
            get-tides: {method: GET}
  exposes:
    - type: mcp
      namespace: berths
      description: Books berths.
      port: 9090
      path: /agents
      authentication: {type: bearer, token: "{{KEY}}"}
      cacheScope: auto
      card: {repositoryUrl: "https://github.com/marina/berths"}
      hints: {readOnly: true, openWorld: false}
      toolSearch: {mode: deferred, alwaysListed: [get-tides], maxToolCalls: 3, callToolName: run}
      tools:
        list_berths: {description: Lists the berths of a quay., tags: [berths]}
        book-berth: {description: Books a berth., tags: [berths, booking], hints: {readOnly: false, destructive: false}}
        free-berths: {description: Frees every berth., hints: {destructive: true}}
        get-tides: {description: Shows the tides., ui: {resourceUri: "ui://marina/chart", visibility: [model, app]}}
      resources:
        chart:
          title: Chart
          description: Draws the tides.
          uri: ui://marina/chart
          location: file:///./chart.html
          ttlMs: 500
          ui: {csp: {connectDomains: ["https://tides.test"]}, permissions: {camera: false, geolocation: true}}
        tides:
          title: Tides
          description: Today's tides.
          uri: marina://tides
          call: office.get-tides
          ttlFromUpstream: true
          cacheScope: public
      skills:
        mooring: {description: Finds a berth., tools: [list_berths]}
    - type: rest
      namespace: open
      port: 9090
      path: /api
      ttlMs: 1500
      cacheScope: auto
      maxRequestsInProgress: 1
      resources:
        berths:
          description: Berths.
          path: /berths
          operations:
            list: {method: GET, call: office.list_berths}
            book: {method: POST, call: office.book-berth}
        by-header:
          description: The berths of the caller's quay.
          path: /mine
          operations:
            mine:
              method: GET
              inputParameters: {quay: {in: header, type: string, description: A quay.}}
              call: office.list_berths
        relay:
          description: The office itself.
          path: /office/{path}
          forward: {targetNamespace: office, trustedResponseHeaders: [Set-Cookie]}
    - type: rest
      namespace: members
      port: 9090
      path: /api
      hosts: ["*.marina.test"]
      resources:
        berths:
          description: Berths for members.
          path: /berths
          operations:
            for-members: {method: GET, ttlMs: 0, outputParameters: {berths: {type: string, value: reserved}}}
