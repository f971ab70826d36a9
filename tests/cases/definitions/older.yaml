ikanos: 1.0.0-beta4
aggregates:
  - namespace: older
    display: Written for an earlier version
    flows:
      greet:
        description: Greets.
        inputParameters:
          name: {type: string, description: Whom.}
        outputParameters:
          text: {type: string, value: "Hello, {{name}}"}
