// The part of `fetch` that the client uses, straight on the dispatcher under Node's own. That keeps
// its connections, timeouts and proxy settings, and spares the web streams, which take most of its CPU.
import type { Fetch, FetchInit, FetchResponse } from './options.js';

/** Where every copy of undici, Node's too, keeps the dispatcher for version 1 of its interface. */
const DISPATCHER = Symbol.for('undici.globalDispatcher.1');

/** With this much unread, the connection is paused. */
const BUFFER_LIMIT = 1 << 20;

interface Dispatcher {
  dispatch(request: object, handler: Exchange): void;
}

type Read = { value?: Uint8Array };

/** @internal Throws at once if the URL is not valid, so that the call is not retried. */
export const nodeFetch: Fetch = (url, init) => {
  const { origin, pathname, search, username, password } = new URL(url);
  if (username || password) throw new TypeError('credentials belong in a header, not in the URL');
  // Node loads undici when one of its classes is first named. Bun and Deno have none.
  const dispatcher = Headers && (globalThis as { [DISPATCHER]?: Dispatcher })[DISPATCHER];
  if (!dispatcher) return fetch(url, init);
  const { method, body } = init;
  // Some firewalls refuse a request that names no user agent. This one is that of Node's `fetch`.
  const headers = { 'user-agent': 'node', ...init.headers, 'accept-encoding': 'gzip' };
  return new Promise((resolve, reject) => {
    const exchange = new Exchange(url, init, resolve, reject);
    dispatcher.dispatch({ origin, path: pathname + search, method, headers, body }, exchange);
  });
};

/** Takes undici's events for one request, and is the reader of its body. */
class Exchange {
  private arrived: Uint8Array[] = [];
  private bytes = 0;
  private end?: Error | true;
  private wake?: () => void;
  private resume?: () => void;

  constructor(
    private readonly url: string,
    private readonly init: FetchInit,
    private readonly resolve: (response: FetchResponse | Promise<FetchResponse>) => void,
    private readonly reject: (error: Error) => void,
  ) {}

  onConnect(abort: () => void): void {
    const { signal } = this.init;
    if (signal.aborted) abort();
    else signal.addEventListener('abort', () => abort());
  }

  onHeaders(status: number, raw: Uint8Array[], resume: () => void): boolean {
    this.resume = resume;
    if (status === 307 || status === 308) {
      // `fetch` knows the rules, such as which headers another origin must not see. The other
      // redirects would turn the call into a GET, which no agent answers.
      this.resolve(fetch(this.url, this.init));
    } else if (status >= 200) {
      const isCompressed = valueOf(raw, 'content-encoding') === 'gzip';
      this.resolve({
        status,
        headers: { has: (name) => valueOf(raw, name) !== undefined },
        body: isCompressed ? this.decompressed() : { getReader: () => this },
      });
    }
    return true;
  }

  onData(more: Uint8Array): boolean {
    this.arrived.push(more);
    this.bytes += more.length;
    if (more.length > 0) this.wake?.();
    return this.bytes < BUFFER_LIMIT;
  }

  onComplete(): void {
    this.end = true;
    this.wake?.();
  }

  onError(error: Error): void {
    this.end = error;
    this.reject(error);
    this.wake?.();
  }

  /** Gives all that has arrived. */
  async read(): Promise<Read> {
    if (this.bytes === 0 && !this.end) await new Promise<void>((wake) => (this.wake = wake));
    const { arrived, bytes, end } = this;
    if (bytes === 0) return end === true ? {} : Promise.reject(end);
    [this.arrived, this.bytes, this.wake] = [[], 0, undefined];
    if (bytes >= BUFFER_LIMIT && !end) this.resume?.();
    return { value: arrived.length === 1 ? arrived[0] : Buffer.concat(arrived) };
  }

  private decompressed(): ReadableStream<Uint8Array> {
    const pull = async (controller: ReadableStreamDefaultController) => {
      const { value } = await this.read();
      return value ? controller.enqueue(value) : controller.close();
    };
    return new ReadableStream({ pull }).pipeThrough(new DecompressionStream('gzip'));
  }
}

/** Node's, declared here so that the package builds without Node's types. */
declare const Buffer: { concat(pieces: Uint8Array[]): Uint8Array };

/** Finds a header among names and values that take turns. */
function valueOf(raw: Uint8Array[], name: string): string | undefined {
  for (let at = 0; at < raw.length; at += 2) {
    if (raw[at].length === name.length && `${raw[at]}`.toLowerCase() === name) return `${raw[at + 1]}`;
  }
  return undefined;
}
