Crate:
  type: object
  required: [id, label]
  properties:
    id: {type: integer, readOnly: true}
    label: {type: string}
    note: {type: string, nullable: true}
    holds: {type: array, items: {$ref: "#/Crate"}}
