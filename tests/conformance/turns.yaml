# Turns, sessions, detach, abort, state and artifacts, where forkline and Genkit JS agree.
tests:
  - name: a first turn that fails has no snapshot id, and its session keeps the question
    agent: customAgentFailing
    steps:
      - type: send
        init: { sessionId: s }
        inputs: [&a { message: &A { role: user, content: [text: A] } }]
        expectChunks: [turnEnd: { finishReason: failed }]
        expectOutput:
          finishReason: failed
          hasSnapshotId: false
          errorContains: { status: INTERNAL, message: intentional failure }
      - type: getSnapshotData
        sessionId: s
        expectSnapshot:
          status: failed
          finishReason: failed
          errorContains: { message: intentional failure }
          stateContains: { messages: [*A] }

  - name: a failed turn names the last good snapshot, and the session goes on from there
    agent: promptAgentWithStore
    steps:
      - type: send
        init: { sessionId: s }
        inputs: [*a]
        modelResponses: [&one { message: &One { role: model, content: [text: One] }, finishReason: stop }]
        captureSnapshotId: good
      - type: send
        init: { sessionId: s }
        inputs: [&b { message: &B { role: user, content: [text: B] } }]
        modelResponses: [&blocked { message: { role: model, content: [] }, finishReason: blocked }]
        expectOutput: { finishReason: failed, errorContains: { status: FAILED_PRECONDITION } }
        captureSnapshotId: reported
      - { type: getSnapshotData, snapshotId: '{{reported}}', expectSnapshot: { status: completed, parentId: ~ } }
      - { type: getSnapshotData, sessionId: s, expectSnapshot: { status: failed, parentId: '{{good}}' } }
      - type: send
        init: { sessionId: s }
        inputs: [*b]
        modelResponses: [&two { message: &Two { role: model, content: [text: Two] }, finishReason: stop }]
        captureSnapshotId: next
      - type: getSnapshotData
        snapshotId: '{{next}}'
        expectSnapshot: { parentId: '{{good}}', stateContains: { messages: [*A, *One, *B, *Two] } }

  - name: a failed turn without a store returns the last good state, and ends the invocation
    agent: promptAgent
    steps:
      - type: send
        inputs: [*a, *b, *b]
        modelResponses: [*one, *blocked, *two]
        expectChunks: [turnEnd: { finishReason: stop }, turnEnd: { finishReason: failed }]
        expectOutput: { finishReason: failed, hasSessionId: true, stateContains: { messages: [*A, *One] } }

  - name: an unknown snapshot is a failed turn with no ids and no chunks
    agent: promptAgentWithStore
    steps:
      - type: send
        init: { snapshotId: nope }
        inputs: [*a]
        expectChunks: []
        expectOutput: { finishReason: failed, hasSnapshotId: false, errorContains: { status: NOT_FOUND, message: not found } }

  - name: a pending snapshot cannot be continued
    agent: customAgentBlocking
    steps:
      - type: send
        inputs: [&detached { message: *A, detach: true }]
        expectChunks: []
        expectOutput: { finishReason: detached }
        captureSnapshotId: id
      - &refused
        type: send
        init: { snapshotId: '{{id}}' }
        inputs: [*b]
        expectChunks: []
        expectOutput: { finishReason: failed, hasSnapshotId: false, errorContains: { status: INVALID_ARGUMENT, message: not resumable } }

  - name: a failed snapshot cannot be continued, and abort leaves it alone
    agent: customAgentFailing
    steps:
      - &detach { type: send, inputs: [*detached], captureSnapshotId: id }
      - { type: waitUntilCompleted, snapshotId: '{{id}}' }
      - *refused
      - { type: abort, snapshotId: '{{id}}', expectPreviousStatus: failed }
      - { type: getSnapshotData, snapshotId: '{{id}}', expectSnapshot: { status: failed } }

  - name: a second abort finds the snapshot aborted
    agent: customAgentBlocking
    steps:
      - *detach
      - { type: getSnapshotData, snapshotId: '{{id}}', expectSnapshot: { status: pending, hasSessionId: true } }
      - { type: abort, snapshotId: '{{id}}', expectPreviousStatus: pending }
      - { type: abort, snapshotId: '{{id}}', expectPreviousStatus: aborted }
      - { type: waitUntilCompleted, snapshotId: '{{id}}', expectSnapshot: { status: aborted } }

  - name: a detached turn is continued once it has ended
    agent: promptAgentWithStore
    steps:
      - { <<: *detach, streamChunks: [[content: [text: One]]], modelResponses: [*one], expectChunks: [] }
      - { type: waitUntilCompleted, snapshotId: '{{id}}', expectSnapshot: { status: completed, finishReason: stop } }
      - { type: send, init: { snapshotId: '{{id}}' }, inputs: [*b], modelResponses: [*two], captureSnapshotId: next }
      - type: getSnapshotData
        snapshotId: '{{next}}'
        expectSnapshot: { parentId: '{{id}}', stateContains: { messages: [*A, *One, *B, *Two] } }

  - name: both ids fork at the snapshot, and the session's latest is the newest branch
    agent: promptAgentWithStore
    steps:
      - { type: send, init: { sessionId: s }, inputs: [*a], modelResponses: [*one], captureSnapshotId: root }
      - { type: send, init: { sessionId: s }, inputs: [*a, *a], modelResponses: [*one, *one] }
      - { type: send, init: { sessionId: s, snapshotId: '{{root}}' }, inputs: [*b], modelResponses: [*two], captureSnapshotId: fork }
      - { type: getSnapshotData, sessionId: s, expectSnapshot: { parentId: '{{root}}', stateContains: { sessionId: s, messages: [*B, *Two] } } }
      - { type: send, init: { sessionId: s }, inputs: [*a], modelResponses: [*one] }
      - { type: getSnapshotData, sessionId: s, expectSnapshot: { parentId: '{{fork}}' } }

  - name: an agent with a store refuses a state, also beside an id
    agent: promptAgentWithStore
    steps:
      - { type: send, init: { sessionId: s }, inputs: [*a], modelResponses: [*one], captureSnapshotId: id }
      - type: send
        init: { snapshotId: '{{id}}', state: { messages: [*A] } }
        inputs: [*b]
        expectError: &noState { status: FAILED_PRECONDITION, message: Cannot send 'state' to agent }
      - { type: send, init: { sessionId: s, state: {} }, inputs: [*b], expectError: *noState }
      - { type: getSnapshotData, snapshotId: '{{id}}', sessionId: s, expectError: INVALID_ARGUMENT }
      - { type: getSnapshotData, expectError: INVALID_ARGUMENT }

  - name: an agent without a store refuses ids, detach and lookups
    agent: promptAgent
    steps:
      - { type: send, init: { snapshotId: x }, inputs: [*a], expectError: &noId { status: FAILED_PRECONDITION, message: Cannot use 'snapshotId' } }
      - { type: send, init: { snapshotId: x, state: {} }, inputs: [*a], expectError: *noId }
      - { type: send, init: { snapshotId: x, sessionId: s }, inputs: [*a], expectError: *noId }
      - { type: send, init: { sessionId: s, state: {} }, inputs: [*a], expectError: { message: Cannot use 'sessionId' } }
      - { type: send, inputs: [*detached], modelResponses: [*one], expectError: { status: FAILED_PRECONDITION } }
      - { type: getSnapshotData, snapshotId: x, expectError: FAILED_PRECONDITION }

  - name: a state that the client wrote is continued whole
    agent: promptAgent
    steps:
      - type: send
        init:
          state: &written
            sessionId: mine
            messages: [{ role: user, content: [text: A], metadata: { from: import } }, *One]
            custom: { list: [1, { deep: false }] }
            artifacts: [{ name: kept, parts: [text: x], metadata: { v: 1 } }, parts: [text: nameless]]
        inputs: [*b]
        modelResponses: [*two]
        expectOutput: { message: *Two, stateContains: *written, artifactsContain: [name: kept] }
      - type: send
        init: { state: { custom: 0 } }
        inputs: [*a]
        modelResponses: [*one]
        expectOutput: { hasSessionId: true, stateContains: { custom: 0, messages: [*A, *One] } }

  - name: each chunk passes as it is, and each turn counts its messages from 0
    agent: promptAgentWithStore
    steps:
      - type: send
        inputs: [*a, *b]
        streamChunks:
          - - content: [reasoning: Hm]
            - content: &pair [text: O, text: ne]
            - content: [&image { media: { url: 'data:image/png;base64,AA==', contentType: image/png } }]
            - content: [text: '']
          - [content: [text: Twö 👋]]
        modelResponses: [*one, { message: { role: model, content: [data: { a: 1 }, *image] }, finishReason: other }]
        expectChunks:
          - modelChunk: { role: model, index: 0, content: [reasoning: Hm] }
          - modelChunk: { role: model, index: 0, content: *pair }
          - modelChunk: { role: model, index: 0, content: [*image] }
          - modelChunk: { role: model, index: 0, content: [text: ''] }
          - turnEnd: { finishReason: stop }
          - modelChunk: { role: model, index: 0, content: [text: Twö 👋] }
          - turnEnd: { finishReason: other }
        expectOutput: { finishReason: other, message: { content: [data: { a: 1 }, *image] } }

  - name: the first patch of every turn replaces the whole state, which forks with its branch
    agent: customAgentWithCustomStateStore
    steps:
      - { type: send, inputs: [*a], captureSnapshotId: root }
      - type: send
        init: { snapshotId: '{{root}}' }
        inputs: [*a, *b]
        expectChunks:
          - customPatch: [{ op: replace, path: '', value: { counter: 2 } }]
          - turnEnd: {}
          - customPatch: [{ op: replace, path: '', value: { counter: 3 } }]
          - turnEnd: {}
        expectOutput: { hasSessionId: false, message: { content: [text: done] } }
      - { type: send, init: { snapshotId: '{{root}}' }, inputs: [*b], captureSnapshotId: fork }
      - { type: getSnapshotData, snapshotId: '{{fork}}', expectSnapshot: { stateContains: { custom: { counter: 2 }, messages: [*A, *B] } } }

  - name: artifacts add up along a branch, also in a detached turn
    agent: customAgentWithArtifactsStore
    steps:
      - type: send
        inputs: [*a, *b]
        expectChunks: [artifact: { name: doc1 }, turnEnd: {}, artifact: { name: doc2 }, turnEnd: {}]
        expectOutput: { artifactsContain: &both [{ name: doc1, parts: [text: content1] }, { name: doc2, parts: [text: content2] }] }
        captureSnapshotId: id
      - { <<: *detach, init: { snapshotId: '{{id}}' }, expectChunks: [] }
      - { type: waitUntilCompleted, snapshotId: '{{id}}', expectSnapshot: { stateContains: { artifacts: [name: doc1, name: doc2, name: doc3] } } }

  - name: an artifact of the client's state is replaced in place
    agent: customAgentWithArtifacts
    steps:
      - type: send
        init: { state: { artifacts: [{ name: doc2, parts: [text: old] }, { name: mine, parts: [] }] } }
        inputs: [*a]
        expectOutput:
          stateContains: { artifacts: [{ name: doc2, parts: [text: other] }, name: mine, { name: doc1, parts: [text: v2] }] }
