naftiko: 1.0.0-alpha2
info:
  label: Orders
  description: Looks up orders. Replace this file with your own.
binds:
  - namespace: secrets
    keys:
      CALLER_TOKEN: CALLER_TOKEN
      ORDERS_TOKEN: ORDERS_TOKEN
capability:
  consumes:
    - type: http
      namespace: orders
      description: The order service
      baseUri: https://orders.internal
      authentication:
        type: bearer
        token: "{{ORDERS_TOKEN}}"
      resources:
        - name: order
          path: /orders/{{id}}
          operations:
            - name: get-order
              method: GET
  exposes:
    - type: mcp
      namespace: order-tools
      port: 9090
      authentication:
        type: bearer
        token: "{{CALLER_TOKEN}}"
      tools:
        - name: get-order
          description: Gives one order, with its state
          inputParameters:
            - name: id
              type: string
              description: The order's number
          call: orders.get-order
