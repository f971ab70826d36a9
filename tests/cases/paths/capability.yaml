naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      description: A reply to select from.
      baseUri: http://upstream.test
      resources: [{path: /fleet, operations: [{name: fleet}]}]
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - name: filters
          call: api.fleet
          outputParameters:
            - type: object
              properties:
                hyphen: {type: array, mapping: "$.ships[?(@.ship-type == 'tug')].id"}
                pattern: {type: array, mapping: "$.ships[?(@.name =~ /n.* \\(\\d\\)/i)].id"}
                whole-pattern: {type: array, mapping: "$.ships[?(@.name =~ /Nord/)].id"}
                quote-in-pattern: {type: array, mapping: "$.ships[?(@.name =~ /o'.*\\]|a\\/b/i)].id"}
                pattern-in-list: {type: array, mapping: "$.ships[?(@.tags =~ /o.d/)].id"}
                in: {type: array, mapping: "$.ships[?(@.flag in ['NO', 'DK'] || @.tons IN [2.5])].id"}
                in-nothing: {type: array, mapping: "$.ships[?(@.flag in [])].id"}
                nin: {type: array, mapping: "$.ships[?(@.flag nin ['NO'])].id"}
                in-path: {type: array, mapping: "$.ships[?('old' in @.tags)].id"}
                anyof: {type: array, mapping: "$.ships[?(@.tags anyof ['old', 'new'])].id"}
                noneof: {type: array, mapping: "$.ships[?(@.tags noneof ['old'])].id"}
                subsetof: {type: array, mapping: "$.ships[?(@.tags subsetof ['red'])].id"}
                contains-text: {type: array, mapping: "$.ships[?(@.name contains '(1')].id"}
                contains-quote: {type: array, mapping: "$.ships[?(@.name contains 'O\\'H')].id"}
                contains-item: {type: array, mapping: "$.ships[?(@.tags contains 'red' && !(@.id in [1]))].id"}
                size: {type: array, mapping: "$.ships[?(@.tags size 2)].id"}
                empty: {type: array, mapping: "$.ships[?(@.name empty true)].id"}
                filled: {type: array, mapping: "$.ships[?(@.tags empty false)].id"}
                length: {type: array, mapping: "$.ships[?(@.tags.length() > 0)].id"}
                operator-in-text: {type: array, mapping: "$.ships[?(@.name == \"O'Hara in [port]\")].id"}
                standard: {type: array, mapping: "$.ships[?(length(@.tags) == 1 && @.flag == $.wanted[0] && @.tags[?@ == 'red'])].id"}
        - name: functions
          call: api.fleet
          outputParameters:
            - type: object
              properties:
                count: {type: number, mapping: "$.ships.length()"}
                keys: {type: array, mapping: "$.keys()"}
                first: {type: string, mapping: "$.ships[0].tags.first()"}
                last: {type: number, mapping: "$.ships[*].id.last()"}
                min: {type: number, mapping: "$..tons.min()"}
                max: {type: number, mapping: "$..tons.max()"}
                sum: {type: number, mapping: "$..tons.sum()"}
                whole-sum: {type: number, mapping: "$.ships[*].id.sum()"}
                avg: {type: number, mapping: "$..tons.avg()"}
                sum-of-none: {type: number, mapping: "$.ships[2].tags.sum()"}
                max-of-none: {type: number, mapping: "$.ships[2].tags.max()"}
