naftiko: 1.0.0-alpha2
aggregates:
  - namespace: lent
    label: Lent
    functions:
      - name: order
        description: One order.
        inputParameters: [{name: number, type: string}]
        call: api.order
        with: {id: lent.number}
