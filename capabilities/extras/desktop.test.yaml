cases:
  - name: looks
    tool: e2b-desktop-screenshot
    upstream:
      - request:
          sdk: desktop.screenshot
          json: {}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: clicks at the edge
    tool: e2b-desktop-left-click
    arguments: {x: 0, y: 0}
    upstream:
      - request:
          sdk: desktop.left-click
          json: {x: 0, y: 0}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: clicks the right button
    tool: e2b-desktop-right-click
    arguments: {x: 5, y: 6}
    upstream:
      - request:
          sdk: desktop.right-click
          json: {x: 5, y: 6}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: clicks twice
    tool: e2b-desktop-double-click
    arguments: {x: 5, y: 6}
    upstream:
      - request:
          sdk: desktop.double-click
          json: {x: 5, y: 6}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: types
    tool: e2b-desktop-type
    arguments: {text: hello}
    upstream:
      - request:
          sdk: desktop.type
          json: {text: hello}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: presses
    tool: e2b-desktop-press
    arguments: {key: ctrl+c}
    upstream:
      - request:
          sdk: desktop.press
          json: {key: ctrl+c}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: scrolls
    tool: e2b-desktop-scroll
    arguments: {direction: up, amount: 3}
    upstream:
      - request:
          sdk: desktop.scroll
          json: {direction: up, amount: 3}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: streams
    tool: e2b-desktop-stream-url
    upstream:
      - request:
          sdk: desktop.stream-url
          json: {}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: a click needs both coordinates
    tool: e2b-desktop-left-click
    arguments: {x: 5}
    error: "`y`"
