# Every step and every kind of expectation. A test spoils each expected value here in turn.
tests:
  - name: chunks, output and state
    agent: promptAgent
    steps:
      - type: send
        inputs: [message: { role: user, content: [text: yes] }]
        streamChunks: [[content: [text: no]]]
        modelResponses: [{ message: { role: model, content: [text: no] }, finishReason: length }]
        expectChunks:
          - modelChunk: { index: 0, content: [text: no] }
          - turnEnd: { finishReason: length }
        expectOutput:
          message: { content: [text: no] }
          finishReason: length
          hasSessionId: true
          hasSnapshotId: false
        captureState: state
        captureSessionId: session
      - type: send
        init: { state: '{{state}}' }
        inputs: [message: { role: user, content: [text: 'in {{session}}'] }]
        modelResponses: [{ message: { role: model, content: [text: ok] }, finishReason: stop }]
        expectOutput:
          stateContains:
            sessionId: '{{session}}'
            messages: [content: [text: yes], content: [text: 'in {{session}}']]

  - name: artifacts and snapshots
    agent: customAgentWithArtifactsStore
    steps:
      - type: send
        init: { sessionId: mine }
        inputs: [&go { message: { role: user, content: [text: go] } }]
        expectOutput:
          hasSnapshotId: true
          artifactsContain: [{ name: doc1, parts: [text: content1] }]
        captureSnapshotId: first
      - { type: send, init: { snapshotId: '{{first}}' }, inputs: [*go] }
      - type: getSnapshotData
        sessionId: mine
        expectSnapshot:
          parentId: '{{first}}'
          status: completed
          finishReason: stop
          hasSessionId: true
          stateContains: { artifacts: [name: doc2] }

  - name: errors
    agent: customAgentFailing
    steps:
      - { type: getSnapshotData, snapshotId: nope, expectError: not found }
      - { type: abort, snapshotId: nope, expectPreviousStatus: ~ }
      - type: send
        init: { state: {} }
        inputs: [*go]
        expectError: { status: FAILED_PRECONDITION, message: Cannot send 'state' to agent }
      - type: send
        inputs: [*go]
        expectOutput: { errorContains: { status: INTERNAL, message: intentional } }
      - { type: send, inputs: [*go, detach: true], captureSnapshotId: detached }
      - type: waitUntilCompleted
        snapshotId: '{{detached}}'
        expectSnapshot: { parentId: ~, errorContains: { message: intentional failure } }
      - { type: abort, snapshotId: '{{detached}}', expectPreviousStatus: failed }
