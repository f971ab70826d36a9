naftiko: 1.0.0-alpha2
info:
  label: Sandbox desktop
  description: A Linux desktop in a sandbox, to look at, click on and type into.
  tags: [e2b, desktop, sandbox]
binds:
  - namespace: env
    keys:
      E2B_API_KEY: E2B_API_KEY
capability:
  consumes:
    - type: sdk
      namespace: sandbox-desktop
      description: An E2B sandbox. With no key, the local sandbox stands in for it.
      authentication:
        type: apikey
        placement: header
        key: X-API-Key
        value: "{{env.E2B_API_KEY}}"
      resources:
        - name: desktop
          operations:
            - name: screenshot
            - name: left-click
            - name: right-click
            - name: double-click
            - name: type
            - name: press
            - name: scroll
              inputParameters:
                - {name: direction, type: string}
                - {name: amount, type: integer}
            - name: stream-url
  exposes:
    - type: mcp
      namespace: sandbox-desktop-mcp
      port: 9090
      description: >-
        You have one Linux desktop of 1024 by 768 pixels, which starts on first use. Take a screenshot after each
        action. `newDesktop: true` in a result means that it has just started, and that any earlier one is gone.
      tools:
        - name: e2b-desktop-screenshot
          description: >-
            See the desktop. The result's sandboxID also serves for the tools that move files and run commands, where
            a program started in the background opens its window on this desktop.
          hints: {readOnly: true}
          call: sandbox-desktop.screenshot
        - name: e2b-desktop-left-click
          description: Click at a point of the screen.
          hints: {readOnly: false, destructive: true}
          call: sandbox-desktop.left-click
        - name: e2b-desktop-right-click
          description: Click the right button at a point of the screen.
          hints: {readOnly: false, destructive: true}
          call: sandbox-desktop.right-click
        - name: e2b-desktop-double-click
          description: Click twice at a point of the screen.
          hints: {readOnly: false, destructive: true}
          call: sandbox-desktop.double-click
        - name: e2b-desktop-type
          description: Type text into the window that has the keyboard. Click on a field first.
          hints: {readOnly: false, destructive: true}
          call: sandbox-desktop.type
        - name: e2b-desktop-press
          description: Press a key, or several together.
          hints: {readOnly: false, destructive: true}
          call: sandbox-desktop.press
        - name: e2b-desktop-scroll
          description: Turn the mouse wheel where the pointer is, which is where you last clicked.
          hints: {readOnly: false, destructive: false}
          call: sandbox-desktop.scroll
        - name: e2b-desktop-stream-url
          description: >-
            Get a URL at which the user can watch and control the desktop in a browser. It holds the password, so give
            it only to the user.
          hints: {readOnly: false, destructive: false, idempotent: true}
          call: sandbox-desktop.stream-url
