// An MCP server on the official SDK. Run as a program, it speaks over stdio.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  CallToolRequestSchema,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
} from '@modelcontextprotocol/sdk/types.js';

export const program = fileURLToPath(import.meta.url);
export const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

const PAGE_SIZE = 3;
const say = (text) => ({ content: [{ type: 'text', text }] });

/** Every tool but `add` is hinted as read-only. `record` is told of each call and cancellation. */
function notesServer({ record, die }) {
  const tools = {
    read: () => say('buy milk'),
    add({ note }) {
      if (typeof note !== 'string') throw new McpError(ErrorCode.InvalidParams, 'note is missing');
      return say(`added ${note}`);
    },
    'notes.count': () => ({ ...say('{"count": 1}'), structuredContent: { count: 1 } }),
    draw: () => ({
      content: [...say('a dot').content, { type: 'image', mimeType: 'image/png', data: PIXEL }],
    }),
    refuse: () => ({ ...say('no such note'), isError: true }),
    async hang(_, signal) {
      await once(signal, 'abort');
      record('cancelled');
      return say('too late');
    },
    die: () => new Promise(die),
    inspect: () => say(JSON.stringify({ pid: process.pid, cwd: process.cwd(), env: process.env })),
  };
  const listed = Object.keys(tools).map((name) => ({
    name,
    description: `The ${name} tool`,
    inputSchema: { type: 'object', properties: { note: { type: 'string' } } },
    annotations: name === 'add' ? undefined : { readOnlyHint: true },
  }));

  const server = new Server({ name: 'notes', version: '1.0.0' }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const start = Number(params?.cursor ?? 0);
    const end = start + PAGE_SIZE;
    return {
      tools: listed.slice(start, end),
      nextCursor: end < listed.length ? `${end}` : undefined,
    };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) => {
    record(params.name);
    return tools[params.name](params.arguments, signal);
  });
  return server;
}

/** Serves it over streamable HTTP to those who have `token`. Resolves to `{ url, events, stop }`. */
export async function startOverHttp(token) {
  const events = [];
  const sessions = new Map();
  const http = createServer(async (request, response) => {
    const { authorization, 'mcp-session-id': session } = request.headers;
    // Careless servers repeat what they were sent.
    if (authorization !== `Bearer ${token}`) {
      return response.writeHead(401).end(`${authorization} is wrong for ${request.url}`);
    }
    if (session) {
      return (
        sessions.get(session)?.handleRequest(request, response) ?? response.writeHead(404).end()
      );
    }
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, transport),
      onsessionclosed: () => events.push('closed'),
    });
    await notesServer({ record: (event) => events.push(event), die }).connect(transport);
    await transport.handleRequest(request, response);
  });

  /** As a restart looks from outside. */
  function die() {
    sessions.clear();
    http.closeAllConnections();
  }

  await once(http.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${http.address().port}/mcp`;
  return { url, events, stop: () => http.close().closeAllConnections() };
}

/** Serves it over stdio, and records its events in the working folder. */
export async function startOverStdio() {
  const record = (event) => appendFileSync('events.log', `${event}\n`);
  process.stdin.on('end', () => record('closed'));
  await notesServer({ record, die: () => process.exit(1) }).connect(new StdioServerTransport());
}

if (process.argv[1] === program) await startOverStdio();
