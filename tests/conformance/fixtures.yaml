naftiko: "1.0.0-alpha2"
info:
  label: Conformance fixtures
  description: The tools, resources and prompts that the MCP conformance suite asks for by name.
capability:
  consumes:
    - type: http
      namespace: shelf
      description: Files that the check serves on loopback.
      baseUri: http://shelf.invalid
      resources:
        - name: file
          path: /{name}
          operations:
            - { name: get, method: GET }
  exposes:
    - type: mcp
      namespace: fixtures
      description: Fixtures for the conformance suite.
      port: 9090
      tools:
        - { name: test_simple_text, description: Returns text., call: shelf.get, with: { name: note.txt } }
        - { name: test_image_content, description: Returns an image., call: shelf.get, with: { name: dot.png } }
        - { name: test_audio_content, description: Returns a sound., call: shelf.get, with: { name: hush.wav } }
        - { name: test_embedded_resource, description: Returns a document., call: shelf.get, with: { name: page.pdf } }
        - { name: test_error_handling, description: Always fails., call: shelf.get, with: { name: absent } }
        - name: test_multiple_content_types
          description: Returns text, an image and a resource.
          call: shelf.get
          with: { name: note.txt }
          attach: ["test://static-binary", "test://static-text"]
        - name: test_tool_with_progress
          description: Reports each of its steps.
          steps:
            - { type: call, name: first, call: shelf.get, with: { name: note.txt } }
            - { type: call, name: second, call: shelf.get, with: { name: note.txt } }
            - { type: call, name: third, call: shelf.get, with: { name: note.txt } }
        - { name: test_logging_tool, description: Logs nothing unasked., call: shelf.get, with: { name: note.txt } }
        - { name: test_trigger_tool_change, description: Has the server reloaded., call: shelf.get, with: { name: reload } }
        - { name: test_trigger_prompt_change, description: Does the same., call: shelf.get, with: { name: reload } }
        - name: json_schema_2020_12_tool
          description: Has rules that span its arguments.
          inputParameters:
            - { name: address, type: object, required: false, description: Where to write., schema: { properties: { city: { type: string } } } }
            - { name: contactMethod, type: string, required: false, description: How., enum: [phone, email] }
            - { name: phone, type: string, required: false, description: A number. }
            - { name: email, type: string, required: false, description: An address. }
          inputSchema:
            $schema: https://json-schema.org/draft/2020-12/schema
            $defs:
              address: { $anchor: addressDef, type: object }
            additionalProperties: false
            allOf:
              - anyOf: [{ required: [phone] }, { required: [email] }]
            if: { properties: { contactMethod: { const: phone } }, required: [contactMethod] }
            then: { required: [phone] }
            else: { required: [email] }
          call: shelf.get
          with: { name: note.txt }
        - name: test_header_argument
          description: Has an argument that clients mirror in a header.
          inputParameters:
            - { name: region, type: string, description: Any text., schema: { x-mcp-header: Region } }
          call: shelf.get
          with: { name: note.txt }
        - name: test_elicitation
          description: Asks who is there.
          inputParameters:
            - { name: message, type: string, description: What to ask. }
          steps:
            - { type: elicit, name: who, message: "{{message}}", fields: { username: {}, email: {} } }
        - name: test_elicitation_sep1034_defaults
          description: Asks with a default for each type.
          steps:
            - type: elicit
              name: profile
              fields:
                name: { type: string, default: John Doe }
                age: { type: integer, default: 30 }
                score: { type: number, default: 95.5 }
                status: { type: string, enum: [active, inactive, pending], default: active }
                verified: { type: boolean, default: true }
        - name: test_elicitation_sep1330_enums
          description: Asks with each kind of choice.
          steps:
            - type: elicit
              name: choices
              fields:
                untitledSingle: { enum: [option1, option2, option3] }
                titledSingle: { oneOf: &titled [{ const: value1, title: One }, { const: value2, title: Two }] }
                legacyEnum: { enum: [opt1, opt2], enumNames: [One, Two] }
                untitledMulti: { type: array, enum: [option1, option2, option3] }
                titledMulti: { type: array, oneOf: *titled }
        - name: test_input_required_result_elicitation
          description: Asks for a name.
          steps: &name
            - { type: elicit, name: user_name, message: Who are you?, fields: { name: {} } }
        - { name: test_streaming_elicitation, description: Does the same., steps: *name }
        - name: test_input_required_result_request_state
          description: Reads, and then asks.
          steps: &confirm
            - { type: call, name: note, call: shelf.get, with: { name: note.txt } }
            - { type: elicit, name: confirm, message: "Is this so? {{note}}", fields: { ok: { type: boolean } } }
        - { name: test_input_required_result_tampered_state, description: Does the same., steps: *confirm }
        - name: test_input_required_result_multi_round
          description: Asks twice, the second time by name.
          steps:
            - { type: elicit, name: who, fields: { name: {} } }
            - { type: elicit, name: liking, message: "Which colour, {{who.name}}?", fields: { color: {} } }
        - name: greet
          description: Is never a task.
          inputParameters:
            - { name: name, type: string, description: Whom to greet. }
          call: shelf.get
          with: { name: "hello-{{name}}" }
        - name: slow_compute
          description: Takes as long as it is told to.
          semantics: &task { interaction: { mode: task } }
          inputParameters:
            - { name: seconds, type: number, description: How long. }
          call: shelf.get
          with: { name: "wait-{{seconds}}" }
        - name: failing_job
          description: Must be a task, and fails.
          semantics: &long-task { interaction: { mode: task, expectedDurationMs: 60000 } }
          call: shelf.get
          with: { name: absent }
        - name: protocol_error_job
          description: Fails as the server's own fault.
          semantics: *task
          steps:
            - { type: fail, name: fault, message: Something broke., status: 500 }
        - name: confirm_delete
          description: Asks once it is a task.
          semantics: *task
          steps:
            - { type: call, name: note, call: shelf.get, with: { name: note.txt } }
            - { type: elicit, name: sure, fields: { confirm: { type: boolean } } }
        - name: multi_input
          description: Has two questions open at once.
          semantics: *task
          steps:
            - { type: call, name: note, call: shelf.get, with: { name: note.txt } }
            - { type: elicit, name: who, fields: { name: {} } }
            - { type: elicit, name: sure, fields: { confirm: { type: boolean } } }
        - { name: test_tool_with_task, description: Asks before it is a task., semantics: *long-task, steps: *name }
      resources:
        - name: text
          label: Text
          description: Plain text.
          uri: "test://static-text"
          call: shelf.get
          with: { name: note.txt }
        - name: example
          label: Example
          description: The text that a prompt embeds.
          uri: "test://example-resource"
          call: shelf.get
          with: { name: note.txt }
        - name: binary
          label: Binary
          description: An image.
          uri: "test://static-binary"
          call: shelf.get
          with: { name: dot.png }
        - name: data
          label: Data
          description: Repeats its id.
          uri: "test://template/{id}/data"
          outputParameters:
            - { name: id, type: string, value: "{{id}}" }
        - name: context
          label: Context
          description: What the caller says it is.
          uri: "test://context"
          steps:
            - { type: elicit, name: user_context, fields: { context: {} } }
      prompts:
        - name: test_simple_prompt
          label: Simple
          description: One message.
          template:
            - { role: user, content: Say hello. }
        - name: test_prompt_with_arguments
          label: Arguments
          description: Repeats two arguments.
          arguments:
            - { name: arg1, description: The first. }
            - { name: arg2, description: The second. }
          template:
            - { role: user, content: "Compare {{arg1}} with {{arg2}}." }
        - name: test_prompt_with_embedded_resource
          label: Resource
          description: Embeds the resource that the caller names.
          arguments:
            - { name: resourceUri, description: A resource of this server. }
          template:
            - { role: user, content: Sum this up., attach: ["{{resourceUri}}"] }
        - name: test_prompt_with_image
          label: Image
          description: Embeds an image.
          template:
            - { role: user, content: Describe this., attach: ["test://static-binary"] }
        - name: test_input_required_result_prompt
          label: Question
          description: Embeds a resource that asks.
          template:
            - { role: user, content: Use this., attach: ["test://context"] }
    - type: skill
      namespace: fixture-skills
      port: 8081
      skills:
        - name: read-notes
          description: Reads the note on the shelf. Use it when asked what the note says.
          files:
            references/style.md: Quote the note in full.
          tools:
            - { name: read, description: Reads the note., from: { sourceNamespace: fixtures, action: test_simple_text } }
