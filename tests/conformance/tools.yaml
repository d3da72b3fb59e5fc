# Tools and interrupts, where forkline and Genkit JS agree.
tests:
  - name: the messages of a turn with tools are numbered in its stream
    agent: promptAgentWithTools
    steps:
      - type: send
        inputs: [&go { message: &Go { role: user, content: [text: Go] } }]
        streamChunks: [[content: [text: Wait]], [content: [text: Wait]], [content: [text: Done]]]
        modelResponses:
          - &call { message: { role: model, content: [text: Wait, toolRequest: { name: testTool, input: {} }] }, finishReason: stop }
          - *call
          - &done { message: &Done { role: model, content: [text: Done] }, finishReason: stop }
        expectChunks:
          - modelChunk: { role: model, index: 0 }
          - modelChunk: { role: tool, index: 1, content: [toolResponse: { name: testTool, output: tool called }] }
          - modelChunk: { role: model, index: 2 }
          - modelChunk: { role: tool, index: 3 }
          - modelChunk: { role: model, index: 4, content: [text: Done] }
          - turnEnd: { finishReason: stop }
        expectOutput:
          stateContains: { messages: [*Go, role: model, role: tool, role: model, role: tool, *Done] }

  - name: five rounds of tools pass, and a sixth fails the turn
    agent: promptAgentWithTools
    steps:
      - { type: send, inputs: [*go], modelResponses: [*call, *call, *call, *call, *call, *done], expectOutput: { message: *Done } }
      - type: send
        inputs: [*go]
        modelResponses: [*call, *call, *call, *call, *call, *call, *done]
        expectOutput: { finishReason: failed, errorContains: { status: ABORTED } }

  - name: an unknown tool or a bad input fails the turn
    agent: promptAgentWithRestartTool
    steps:
      - { type: send, inputs: [*go], modelResponses: [*call], expectOutput: { finishReason: failed, errorContains: { status: NOT_FOUND } } }
      - type: send
        inputs: [*go]
        modelResponses: [{ message: { role: model, content: [toolRequest: { name: restartTool, input: { action: 1 } }] }, finishReason: stop }]
        expectOutput: &invalid { finishReason: failed, errorContains: { status: INVALID_ARGUMENT } }

  - name: an interrupt is announced, saved as completed, and renamed once it is answered
    agent: promptAgentWithInterrupt
    steps:
      - &pause
        type: send
        inputs: [*go]
        modelResponses:
          - message:
              role: model
              content:
                - toolRequest: &first { name: interruptTool, ref: a, input: { query: A } }
                - toolRequest: &second { name: interruptTool, ref: b, input: { query: B } }
            finishReason: stop
        expectChunks:
          - modelChunk:
              role: tool
              content: &paused
                - { toolRequest: *first, metadata: { interrupt: true } }
                - { toolRequest: *second, metadata: { interrupt: true } }
          - turnEnd: { finishReason: interrupted }
        expectOutput: { finishReason: interrupted, message: { role: model, content: *paused } }
        captureSnapshotId: paused
      - &answer
        type: send
        init: &atPause { snapshotId: '{{paused}}' }
        inputs:
          - resume:
              respond:
                - &answerB { toolResponse: { name: interruptTool, ref: b, output: { answer: two } } }
                - &answerA { toolResponse: { name: interruptTool, ref: a, output: { answer: one } } }
        modelResponses: [*done]
        expectChunks:
          - modelChunk: { role: tool, index: 0, content: [*answerA, *answerB] }
          - turnEnd: { finishReason: stop }
        captureSnapshotId: resumed
      - type: getSnapshotData
        snapshotId: '{{resumed}}'
        expectSnapshot:
          parentId: '{{paused}}'
          stateContains:
            messages:
              - *Go
              - content: [{ toolRequest: *first, metadata: { resolvedInterrupt: true } }]
              - { role: tool, content: [*answerA, *answerB], metadata: { resumed: true } }
              - *Done
      - type: getSnapshotData
        snapshotId: '{{paused}}'
        expectSnapshot: { status: completed, finishReason: interrupted, stateContains: { messages: [*Go, content: *paused] } }

  - name: a wrong or partial answer fails the turn, and the interrupt can still be answered
    agent: promptAgentWithInterrupt
    steps:
      - *pause
      - { type: send, init: *atPause, inputs: [resume: { respond: [*answerA] }], modelResponses: [*done], expectOutput: *invalid }
      - type: send
        init: *atPause
        inputs: [resume: { respond: [toolResponse: { name: interruptTool, ref: c, output: {} }] }]
        expectOutput: &unknown { finishReason: failed, errorContains: { status: INVALID_ARGUMENT, message: not found in session history } }
      - { type: send, init: *atPause, inputs: [resume: { respond: [toolResponse: { name: other, ref: a, output: {} }] }], expectOutput: *unknown }
      - { type: send, init: *atPause, inputs: [resume: { restart: [toolRequest: { name: other, ref: a }] }], expectOutput: *unknown }
      - *answer

  - name: an answer without an interrupt fails the turn
    agent: promptAgentWithInterrupt
    steps:
      - { type: send, inputs: [resume: { respond: [*answerA] }], expectOutput: *unknown }
      - *pause
      - *answer
      - { type: send, init: { snapshotId: '{{resumed}}' }, inputs: [resume: { respond: [*answerA] }], expectOutput: { finishReason: failed } }

  - name: a message may take the place of an answer
    agent: promptAgentWithInterrupt
    steps:
      - *pause
      - { type: send, init: *atPause, inputs: [*go], modelResponses: [*done], expectOutput: { message: *Done } }

  - name: an answer may be detached, and may lead to another interrupt
    agent: promptAgentWithInterrupt
    steps:
      - *pause
      - type: send
        init: *atPause
        inputs: [{ resume: { respond: [*answerA, *answerB] }, detach: true }]
        modelResponses: [{ message: { role: model, content: [toolRequest: *first] }, finishReason: stop }]
        captureSnapshotId: paused
      - { type: waitUntilCompleted, snapshotId: '{{paused}}', expectSnapshot: { status: completed, finishReason: interrupted } }
      - { type: send, init: *atPause, inputs: [resume: { respond: [*answerA] }], modelResponses: [*done], expectOutput: { message: *Done } }

  - name: a restart runs the tool if it was resumed, beside a response
    agent: promptAgentWithRestartTool
    steps:
      - type: send
        inputs: [*go]
        modelResponses:
          - message:
              role: model
              content:
                - toolRequest: { name: restartTool, ref: b, input: { action: sink } }
                - toolRequest: &ship { name: restartTool, ref: a, input: { action: ship } }
            finishReason: stop
        expectOutput: { message: { content: [metadata: { interrupt: { requiresConfirmation: true } }] } }
        captureSnapshotId: paused
      - type: send
        init: *atPause
        inputs: [resume: { restart: [toolRequest: *ship], respond: [&declined { toolResponse: { name: restartTool, ref: b, output: { result: declined } } }] }]
        modelResponses: [*done]
        expectOutput: { finishReason: failed }
      - type: send
        init: *atPause
        inputs: [resume: { restart: [{ toolRequest: *ship, metadata: { resumed: true } }], respond: [*declined] }]
        modelResponses: [*done]
        expectChunks:
          - modelChunk: { role: tool, index: 0, content: [*declined, toolResponse: { ref: a, output: { result: 'confirmed: ship' } }] }
          - turnEnd: { finishReason: stop }
        captureSnapshotId: resumed
      - type: getSnapshotData
        snapshotId: '{{resumed}}'
        expectSnapshot:
          stateContains: { messages: [content: [{ toolRequest: *ship, metadata: { resolvedInterrupt: { requiresConfirmation: true } } }], *Done] }
