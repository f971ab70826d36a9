naftiko: 1.0.0-alpha2
consumes:
  - namespace: ships
    type: http
    description: The register of ships
    baseUri: https://registry.harbour.test
    resources:
      - name: ships
        path: /ships/{imo}
        operations:
          - {description: "🚢 Één schip", name: get-ship, method: GET,
             inputParameters: [{description: "🔢 Its number", name: imo, in: path}, {name: lang, in: query}],
             outputParameters: [{name: title, type: string, value: $.title}, {name: berth, type: string, value: $.berth}]}
