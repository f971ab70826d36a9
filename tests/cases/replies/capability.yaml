naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      description: Replies of every kind, and retries.
      baseUri: http://upstream.test
      retry: {backoff: 1ms}
      resources:
        - path: /out
          operations:
            - name: read
            - {name: write, method: POST}
            - {name: keyed-write, method: POST, retry: {idempotent: true, backoff: 1ms}}
            - {name: once, retry: false}
            - {name: download, outputRawFormat: binary, maxBinarySize: 8B}
            - {name: plain, outputRawFormat: text}
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - {name: read, call: api.read}
        - {name: write, call: api.write}
        - {name: keyed-write, call: api.keyed-write}
        - {name: once, call: api.once}
        - {name: download, call: api.download}
        - {name: plain, call: api.plain}
