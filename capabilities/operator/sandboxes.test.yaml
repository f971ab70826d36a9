cases:
  - name: lists every page
    tool: e2b-team-list
    arguments: {state: paused}
    upstream:
      - request: {method: GET, path: "/v2/sandboxes?state=paused"}
        reply: {headers: {x-next-token: t2}, json: [{sandboxID: s1}]}
      - request: {method: GET, path: "/v2/sandboxes?state=paused&nextToken=t2"}
        reply: {json: [{sandboxID: s2}]}
    result: [{sandboxID: s1}, {sandboxID: s2}]

  - name: a new sandbox is closed to the public
    tool: e2b-team-create
    arguments: {templateID: base}
    upstream:
      - request:
          method: POST
          path: /sandboxes
          headers: {x-api-key: "***"}
          json: {templateID: base, timeout: 300, secure: true, network: {allowPublicTraffic: false}}
        reply: {status: 201, json: {sandboxID: s1, templateID: base, envdAccessToken: t1, trafficAccessToken: t2}}
    result: {sandboxID: s1, templateID: base, alias: null, clientID: null, envdVersion: null, domain: null}

  - name: gets one
    tool: e2b-team-get
    arguments: {sandboxID: s1}
    upstream:
      - request:
          method: GET
          path: /sandboxes/s1
          headers: {x-api-key: "***"}
        reply: {status: 200, json: {sandboxID: s1, state: paused, metadata: {app: prod}, envdAccessToken: t1}}
    result:
      {sandboxID: s1, state: paused, metadata: {app: prod}, templateID: null, alias: null, clientID: null,
       envdVersion: null, domain: null, startedAt: null, endAt: null, expiresAt: null, pausedRetentionSeconds: null,
       cpuCount: null, memoryMB: null, diskSizeMB: null, allowInternetAccess: null, network: null, lifecycle: null,
       volumeMounts: null}

  - name: gives the tokens when asked for them
    tool: e2b-team-get-tokens
    arguments: {sandboxID: s1}
    upstream:
      - request: {method: POST, path: /sandboxes/s1/connect}
        reply: {json: {sandboxID: s1, envdAccessToken: t1, trafficAccessToken: t2}}
    result: {sandboxID: s1, envdAccessToken: t1, trafficAccessToken: t2}

  - name: kills one
    tool: e2b-team-kill
    arguments: {sandboxID: s1}
    upstream:
      - request:
          method: DELETE
          path: /sandboxes/s1
          headers: {x-api-key: "***"}
        reply: {status: 204}
    result: null

  - name: pauses one
    tool: e2b-team-pause
    arguments: {sandboxID: s1}
    upstream:
      - request:
          method: POST
          path: /sandboxes/s1/pause
          headers: {x-api-key: "***"}
        reply: {status: 204}
    result: null

  - name: resumes one
    tool: e2b-team-resume
    arguments: {sandboxID: s1}
    upstream:
      - request:
          method: POST
          path: /sandboxes/s1/connect
          headers: {x-api-key: "***"}
          json: {timeout: 300}
        reply: {status: 201, json: {sandboxID: s1, templateID: base, envdAccessToken: t1, trafficAccessToken: t2}}
    result: {sandboxID: s1, templateID: base, alias: null, clientID: null, envdVersion: null, domain: null}

  - name: sets a timeout
    tool: e2b-team-set-timeout
    arguments: {sandboxID: s1, timeout: 60}
    upstream:
      - request:
          method: POST
          path: /sandboxes/s1/timeout
          headers: {x-api-key: "***"}
          json: {timeout: 60}
        reply: {status: 204}
    result: null

  - name: reads logs
    tool: e2b-team-logs
    arguments: {sandboxID: s1}
    upstream:
      - request:
          method: GET
          path: /v2/sandboxes/s1/logs?limit=100
          headers: {x-api-key: "***"}
        reply: {status: 200, json: {logs: []}}
    result: {logs: []}

  - name: reads metrics
    tool: e2b-team-metrics
    arguments: {sandboxID: s1, start: 10}
    upstream:
      - request:
          method: GET
          path: /sandboxes/s1/metrics?start=10
          headers: {x-api-key: "***"}
        reply: {status: 200, json: []}
    result: []
