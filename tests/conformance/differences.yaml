# Where forkline differs from Genkit JS on purpose; see docs/from-genkit.md.
tests:
  - name: a pending snapshot holds its question, and an aborted one can be continued
    agent: customAgentBlocking
    steps:
      - { type: send, inputs: [&detached { message: &A { role: user, content: [text: A] }, detach: true }], captureSnapshotId: first }
      - { type: getSnapshotData, snapshotId: '{{first}}', expectSnapshot: { status: pending, stateContains: { messages: [*A] } } }
      - { type: abort, snapshotId: '{{first}}' }
      - { type: send, init: { snapshotId: '{{first}}' }, inputs: [*detached], captureSnapshotId: next }
      - { type: getSnapshotData, snapshotId: '{{next}}', expectSnapshot: { parentId: '{{first}}' } }

  - name: a detached snapshot keeps its parent, and is found by its session
    agent: customAgentWithCustomStateStore
    steps:
      - { type: send, init: { sessionId: s }, inputs: [message: *A], captureSnapshotId: first }
      - { type: send, init: { sessionId: s }, inputs: [*detached], captureSnapshotId: next }
      - { type: waitUntilCompleted, snapshotId: '{{next}}', expectSnapshot: { parentId: '{{first}}' } }
      - { type: getSnapshotData, sessionId: s, expectSnapshot: { stateContains: { custom: { counter: 2 } } } }

  - name: a message of another role is refused
    agent: promptAgent
    steps:
      - { type: send, inputs: [message: &system { role: system, content: [text: Obey] }], expectError: &invalid { status: INVALID_ARGUMENT } }
      - { type: send, inputs: [message: { role: model, content: [text: Sure] }], expectError: *invalid }

  - name: a state with a system message is refused
    agent: promptAgent
    steps:
      - { type: send, init: { state: { messages: [*system] } }, inputs: [message: *A], expectError: *invalid }

  - name: a turn with nothing to answer is refused
    agent: promptAgent
    steps:
      - { type: send, inputs: [{}], expectError: *invalid }
      - { type: send, inputs: [message: { role: user, content: [] }], expectError: *invalid }

  - name: a message that was not streamed still counts in the index
    agent: promptAgentWithTools
    steps:
      - type: send
        inputs: [message: *A]
        modelResponses:
          - { message: { role: model, content: [toolRequest: { name: testTool, input: {} }] }, finishReason: stop }
          - { message: { role: model, content: [text: Done] }, finishReason: stop }
        expectChunks: [modelChunk: { role: tool, index: 1 }, turnEnd: {}]
