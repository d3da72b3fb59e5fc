import type { AgentChat } from './chat-api.js';
import { Chat, lookupOf } from './chat.js';
import { AgentError } from './error.js';
import {
  type AbortOptions,
  type Fetch,
  type HeaderSource,
  fetchOf,
  headerReader,
  optionsOf,
  signalOf,
} from './options.js';
import { type ImportOptions, type ImportSource, exportFile, importFile } from './transfer.js';
import { type AgentTurn, toTurn } from './turn.js';
import type { AgentInit, SessionSnapshot, SnapshotLookup } from './types.js';
import { AgentHandle } from './wasm/binding.js';
import type * as wire from './wire.js';

/** Where an agent is, and how to call it. */
export interface RemoteAgentOptions {
  /** The agent's URL, which in a page may be relative. */
  url: string;
  /** `${url}/getSnapshot` unless set. */
  getSnapshotUrl?: string;
  /** `${url}/abort` unless set. */
  abortUrl?: string;
  headers?: HeaderSource;
  /** Makes the requests, in place of the global `fetch` or, under Node, of a faster way. */
  fetch?: Fetch;
  /** Has no effect: the agent's replies show where its state is kept. */
  stateManagement?: 'server' | 'client';
  /** How long to keep re-attaching to a turn whose connection dropped. 30,000 unless set. */
  retryBudgetMs?: number;
  /** How many bytes of snapshots to keep beyond those that chats show. 32 MB unless set. */
  cacheBytes?: number;
}

/** How much of a history to load. */
export interface LoadOptions {
  /** Only this many turns from the end; `chat.loadEarlier` loads more. All unless set. */
  turns?: number;
}

/** Which page of hits to get, and whether the query is still being typed. */
export type SearchOptions = Omit<wire.SearchRequest, 'query'>;

/** A client of one agent. Its chats share a cache of snapshots. */
export interface AgentAPI<State = unknown> {
  /** A chat that continues from `init`. It makes no request, so its history comes with its first turn. */
  chat(init?: AgentInit<State>): AgentChat<State>;
  /** A chat with its history, its running turns and the variants that are still on offer. */
  loadChat(lookup: string | SnapshotLookup, options?: LoadOptions): Promise<AgentChat<State>>;
  /** A snapshot with its whole state, or `undefined` if there is none. */
  getSnapshot(lookup: string | SnapshotLookup): Promise<SessionSnapshot<State> | undefined>;
  /** Stops a snapshot's turn. Resolves to its status before, or `undefined` for an unknown id. */
  abort(snapshotId: string): Promise<wire.SnapshotStatus | undefined>;
  /** Follows a turn from anywhere: all that it has streamed so far, then the rest. */
  attach(snapshotId: string, options?: AbortOptions): AgentTurn<State>;
  /** The agent's name and models, or `undefined` if it has only Genkit's endpoints. */
  info(): Promise<wire.AgentInfo | undefined>;
  /** A page of sessions, the most recently active first. */
  sessions(page?: wire.SessionsRequest): Promise<wire.SessionPage>;
  /** A page of the questions and replies, on any branch, that have every word of `query`. */
  search(query: string, options?: SearchOptions): Promise<wire.SearchPage>;
  /** Gives a session a title. */
  renameSession(sessionId: string, title: string): Promise<void>;
  /** A session's snapshots, without their content. */
  tree(sessionId: string): Promise<wire.SessionTree>;
  /** The variants and edits of each snapshot, in the same order. */
  siblings(snapshotIds: readonly string[]): Promise<wire.Siblings[]>;
  /** How two snapshots of one session differ. */
  compare(a: string, b: string): Promise<wire.Comparison>;
  /** Deletes a snapshot and all that follows it. Chats that stood there move up to what is left. */
  deleteBranch(snapshotId: string): Promise<wire.Deleted>;
  /** Deletes a session. */
  deleteSession(sessionId: string): Promise<wire.Deleted>;
  /** Makes a token with which anyone can read this snapshot's history, and nothing else. */
  share(snapshotId: string): Promise<wire.Share>;
  /** Your shares, newest first. */
  shares(): Promise<wire.Share[]>;
  /** Revokes one of your shares. */
  unshare(token: string): Promise<void>;
  /** What a token shows. It needs no sign-in. */
  getShared(token: string): Promise<wire.SharedHistory>;
  /** Copies what a token shows into a new session of yours, and opens a chat at its end. */
  continueShared(token: string): Promise<AgentChat<State>>;
  /**
   * Adds what is new in an export of forkline's or of another product. It rejects if no
   * conversation could be read, and then the error's `details` are the report.
   */
  import(file: ImportSource, options?: ImportOptions): Promise<wire.ImportReport>;
  /** Your conversations as one file, to read with `text()`, `blob()` or `body`. */
  export(request?: wire.ExportRequest): Promise<Response>;
}

function undefinedIfNotFound(error: unknown): undefined {
  if (error instanceof AgentError && error.status === 'NOT_FOUND') return undefined;
  throw error;
}

/** @internal The WebAssembly must be loaded. */
export function createAgent<State>(options: RemoteAgentOptions): AgentAPI<State> {
  const { url, getSnapshotUrl, abortUrl, headers, retryBudgetMs, cacheBytes } = optionsOf(options);
  const readHeaders = headers == null ? undefined : headerReader(headers);
  const agent = new AgentHandle(
    url,
    getSnapshotUrl,
    abortUrl,
    readHeaders,
    fetchOf(options),
    retryBudgetMs,
    cacheBytes,
  );
  const request = async (path: string, data: unknown) => agent.request(path, data);

  return {
    chat: (init) => new Chat(agent.chat(init ?? {})),
    loadChat: async (lookup, load) =>
      new Chat(await agent.loadChat(lookupOf(lookup), optionsOf(load).turns)),
    getSnapshot: (lookup) => request('/getSnapshot', lookupOf(lookup)).catch(undefinedIfNotFound),
    abort: async (id) => agent.abort(id),
    attach(id, attach) {
      const signal = signalOf(attach);
      return toTurn(agent.attach(id), signal);
    },
    info: () => agent.info(),
    sessions: (page) => request('/sessions', page ?? {}),
    search: async (query, search) => request('/search', { ...optionsOf(search), query }),
    async renameSession(sessionId, title) {
      await request('/renameSession', { sessionId, title });
    },
    tree: (sessionId) => request('/tree', { sessionId }),
    siblings: (snapshotIds) => request('/siblings', { snapshotIds }),
    compare: (a, b) => request('/compare', { a, b }),
    deleteBranch: async (id) => agent.deleteBranch(id),
    deleteSession: async (id) => agent.deleteSession(id),
    share: (snapshotId) => request('/share', { snapshotId }),
    shares: () => request('/shares', {}),
    async unshare(token) {
      await request('/unshare', { token });
    },
    getShared: (token) => request('/getShared', { token }),
    import: (file, importing) => importFile(agent, file, importing),
    export: (wanted) => exportFile(agent, wanted),
    continueShared: async (token) =>
      new Chat(await agent.loadChat(await request('/copyShared', { token }), undefined)),
  };
}
