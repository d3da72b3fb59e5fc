import { invalidArgument } from './wasm/binding.js';
import type { ModelChoice } from './wire.js';

/** Options of a call that starts turns. */
export interface AbortOptions {
  /** Stops the turns, as their `abort()` does. */
  abortSignal?: AbortSignal;
}

/** Options of a call that starts one turn. A model or settings need a forkline server. */
export interface SendOptions extends AbortOptions, ModelChoice {}

/** The turns of a fan: how many, or a model (and settings) for each. */
export type Choices = number | readonly (string | ModelChoice)[];

/** Names and values of HTTP headers. An `undefined` value sends none. */
export type HeaderValues = Record<string, string | undefined> | Iterable<[string, string]>;

/** Headers, or a function that is asked for them before every request. */
export type HeaderSource = HeaderValues | (() => HeaderValues | Promise<HeaderValues>);

/** What the client passes to `fetch`. */
export interface FetchInit {
  method: 'POST';
  headers: Record<string, string>;
  body: string | Blob;
  signal: AbortSignal;
}

/** What the client reads of a `Response`. */
export interface FetchResponse {
  status: number;
  headers: { has(name: string): boolean };
  body: { getReader(): { read(): Promise<{ value?: Uint8Array }> } } | null;
}

/** The part of `fetch` that the client uses. */
export type Fetch = (url: string, init: FetchInit) => Promise<FetchResponse>;

/** @internal Reading fields of a string would find none, and ignore what the caller meant. */
export function optionsOf<Options extends object>(
  options: Options | undefined,
  name = 'options',
): Partial<Options> {
  if (options != null && (typeof options !== 'object' || Array.isArray(options))) {
    throw invalidArgument(name, 'expected an object');
  }
  return options ?? {};
}

/** @internal */
export function signalOf(options?: AbortOptions): AbortSignal | undefined {
  const { abortSignal } = optionsOf(options);
  if (abortSignal != null && typeof abortSignal.addEventListener !== 'function') {
    throw invalidArgument('abortSignal', 'expected an AbortSignal');
  }
  return abortSignal;
}

/** @internal */
export function fetchOf(options: { fetch?: Fetch }): Fetch | undefined {
  const { fetch } = optionsOf(options);
  if (fetch == null) return undefined;
  if (typeof fetch !== 'function') throw invalidArgument('fetch', 'expected a function');
  return (url, init) => Promise.resolve(fetch(url, init)).then(checkResponse);
}

/** Anything that threw later would do so inside WebAssembly. */
function checkResponse(response: FetchResponse): FetchResponse {
  const { status, headers, body } = response ?? {};
  if (typeof headers?.has !== 'function' || (body && typeof body.getReader !== 'function')) {
    throw new TypeError('fetch must resolve to a Response whose body is a ReadableStream');
  }
  // Taken here, since it throws if the body has been read.
  const reader = body?.getReader();
  return { status, headers, body: reader ? { getReader: () => reader } : null };
}

/** @internal */
export function choiceOf(options?: ModelChoice): ModelChoice {
  const { model, config } = optionsOf(options);
  return { model, config };
}

/** @internal */
export function choicesOf(choices: Choices): unknown {
  if (!Array.isArray(choices)) return choices;
  return choices.map((choice) =>
    typeof choice === 'string' ? { model: choice } : choiceOf(choice),
  );
}

/** @internal Resolves to pairs of strings, or rejects with a status and a message. */
export function headerReader(source: HeaderSource): () => Promise<string[][]> {
  return () =>
    // A step later, so that the user's function does not run on WebAssembly's stack.
    Promise.resolve()
      .then(() => (typeof source === 'function' ? source() : source))
      .then(headerPairs)
      .catch((thrown: unknown) => {
        const message = `the headers could not be made: ${describe(thrown)}`;
        return Promise.reject({ status: 'UNKNOWN', message });
      })
      .then(normalized);
}

function headerPairs(values: HeaderValues | undefined): string[][] {
  if (values == null) return [];
  if (typeof values !== 'object') throw new TypeError(`expected an object, not a ${typeof values}`);
  const pairs = Symbol.iterator in values ? [...values] : Object.entries(values);
  return pairs.filter(([, value]) => value != null).map(([name, value]) => [`${name}`, `${value}`]);
}

/** Lower-case names and trimmed values. An error names the header, whose value may be a secret. */
function normalized(pairs: string[][]): string[][] {
  const headers = new Headers();
  for (const [name, value] of pairs) {
    try {
      headers.set(name, value);
    } catch {
      const message = `the header '${name}' has an invalid name or value`;
      throw { status: 'INVALID_ARGUMENT', message };
    }
  }
  return [...headers];
}

function describe(thrown: unknown): string {
  try {
    return String((thrown as Error | undefined)?.message ?? thrown);
  } catch {
    return 'something was thrown that has no text';
  }
}
